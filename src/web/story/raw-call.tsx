import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { ROLE_NAMES } from "../../record/wording.js";
import type { StoryStep } from "../../report/views/story.js";
import { Dialog } from "../parts/dialog.js";
import { Switch } from "../parts/switch.js";
import { amendQuery } from "../route.js";
import { Code } from "./code.js";
import { Tree } from "./tree.js";

export function RawCall({ call }: { call: NonNullable<StoryStep["call"]> }): VNode {
  const [side, setSide] = useState<"Request" | "Reply">("Request");
  const [form, setForm] = useState<"Readable" | "JSON">("Readable");
  const json = side === "Request" ? call.request : call.response;

  return (
    <Dialog title={`${ROLE_NAMES[call.role]}: ${call.model}`} onClose={() => amendQuery({ call: undefined })}>
      <div class="raw-call">
        <div class="toolbar">
          <Switch choices={["Request", "Reply"]} chosen={side} onChoose={setSide} />
          <Switch choices={["Readable", "JSON"]} chosen={form} onChoose={setForm} />
        </div>
        {form === "JSON" ? (
          <Code key={side} name={side} text={json} language="json" />
        ) : (
          <Tree value={JSON.parse(json)} />
        )}
      </div>
    </Dialog>
  );
}
