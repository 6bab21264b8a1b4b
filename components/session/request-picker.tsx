import { type ReactNode, useMemo } from "react";
import { describeRequest } from "@/lib/view/timeline/names";
import { InlineSelect } from "./inline-select";
import { useScreenState } from "./screen-state";

/**
 * The list has this many requests on either side of the chosen one, and only every 100th beyond. That keeps a long session's
 * list short.
 */
const NEAR = 100;

interface RequestPickerProps {
  label: string;
  /** The indexes of the requests to choose from. */
  among: number[];
  value: number;
  onChange: (requestIndex: number) => void;
}

export function RequestPicker({ label, among, value, onChange }: RequestPickerProps): ReactNode {
  const { requests, conversations } = useScreenState().session;
  const options = useMemo(() => {
    const chosenPosition = among.indexOf(value);
    const spansConversations = conversations.length > 1 && among.length === requests.length;
    return among.map((index, position) => {
      const request = requests[index];
      const isListed = Math.abs(position - chosenPosition) <= NEAR || position % NEAR === 0 || position === among.length - 1;
      return (
        request &&
        isListed && (
          <option key={index} value={index}>
            {describeRequest(request) + (spansConversations ? ` (conversation ${request.conversationIndex + 1})` : "")}
          </option>
        )
      );
    });
  }, [among, value, requests, conversations]);
  return (
    <InlineSelect label={label} value={value} onChange={(event) => onChange(Number(event.target.value))}>
      {options}
    </InlineSelect>
  );
}
