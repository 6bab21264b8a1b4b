import { type ReactNode, useMemo } from "react";
import { describeRequest } from "@/lib/view/timeline/names";
import { InlineSelect } from "./inline-select";
import { useScreenState } from "./screen-state";

/** Options on either side of the chosen one. Further off, only every so-many is listed, and choosing it lists its neighbours. */
const NEAR = 100;

interface RequestPickerProps {
  label: string;
  among: number[];
  value: number;
  onChange: (requestIndex: number) => void;
}

export function RequestPicker({ label, among, value, onChange }: RequestPickerProps): ReactNode {
  const { requests, conversations } = useScreenState().session;
  const options = useMemo(() => {
    const at = among.indexOf(value);
    const mixed = conversations.length > 1 && among.length === requests.length;
    return among.map((index, position) => {
      const request = requests[index];
      const listed = Math.abs(position - at) <= NEAR || position % NEAR === 0 || position === among.length - 1;
      return (
        request &&
        listed && (
          <option key={index} value={index}>
            {describeRequest(request) + (mixed ? ` (conversation ${request.conversationIndex + 1})` : "")}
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
