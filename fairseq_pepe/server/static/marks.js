// Edits as they are shown: marked in the MT, and listed with their reasons.

import { element, rewrite } from "./dom.js";

const ORIGINS = {
  memory: "Your rule",
  team: "The team's rule",
  glossary: "Glossary",
  network: "The network",
};

export function marked(segment, isNumbered) {
  const parts = segment.edits.flatMap((edit, place) => [
    edit.lead,
    element(
      "span",
      { className: `edit ${segment.stateOf(edit)}`, title: reason(edit) },
      edit.old && element("del", {}, edit.old),
      edit.text && element("ins", {}, edit.text),
      isNumbered && place < 9 && element("sup", {}, place + 1),
    ),
  ]);
  return [...parts, segment.tail];
}

export function reasons(segment, { toggle, block }) {
  return segment.edits.map((edit, place) => {
    const state = segment.stateOf(edit);
    const { rule } = edit;
    const [example] = edit.examples;
    const isRetyped = state === "retyped";
    const label = isRetyped ? "Retyped" : state === "made" ? "Undo" : "Redo";
    return element(
      "li",
      { className: state },
      element("kbd", {}, place < 9 ? place + 1 : "·"),
      element(
        "div",
        {},
        rewrite(edit.old, edit.text),
        element("span", { className: "quiet" }, reason(edit)),
        example &&
          element("p", { className: "quiet" }, "You wrote: ", element("bdi", {}, example.pe)),
      ),
      rule && element("button", { className: "link", onclick: () => block(rule) }, "Block rule"),
      element("button", { disabled: isRetyped, onclick: () => toggle(edit) }, label),
    );
  });
}

export function declined(segment) {
  const points = [...segment.mt];
  const items = segment.result.declined.map(({ edits, reason, why }) =>
    element(
      "li",
      {},
      ...edits.map((edit) => rewrite(points.slice(edit.start, edit.end).join(""), edit.text)),
      !edits.length && element("bdi", {}, reason),
      `Not made: ${why}.`,
    ),
  );
  const summary = element("summary", {}, `${items.length} considered and not made`);
  return items.length ? [summary, element("ul", {}, ...items)] : [];
}

function reason(edit) {
  if (!edit.rule && edit.origin === "memory") {
    const isMatch = !edit.examples.length;
    return isMatch ? "Your translation memory" : "Your own post-edit of this segment";
  }
  const detail = edit.rule ? `taken ${edit.taken} of ${edit.chances} times` : edit.reason;
  const sure = `${Math.round(100 * edit.confidence)}% sure`;
  return [ORIGINS[edit.origin] ?? edit.origin, detail, sure].filter(Boolean).join(" · ");
}
