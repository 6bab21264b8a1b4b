import { defineCause } from "../rule";

export default defineCause<null>({
  title: "Replies were replayed without their thinking",
  severity: "loss",
  kinds: [
    {
      id: "after_400",
      is: ({ request: { repeats, judgement } }) => repeats?.logged.response?.status === 400 && !judgement.last?.replayed,
      label: "A retry stripped all thinking after a 400",
      fix: { advice: "Stripping hides the 400 and loses all reasoning. Fix the edit that caused the 400." },
    },
  ],
  fate: "left out",
  shownAs: "removed",
  fix: { advice: "Send every thinking block back, those with empty text too: the signature carries the reasoning." },
});
