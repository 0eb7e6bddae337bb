// Where segments come from, and how they go back: pasted lines, or a file.

import { send } from "./api.js";
import { counted, notify } from "./dom.js";
import { Segment } from "./segment.js";

const MOST_LINES = 20_000;
const MOST_BYTES = 30_000_000;
const CODES = /<\/?\d+\/?>/g;

const hasText = ({ src, mt }) => src.trim() || mt?.trim();

export function fromLines(sourceText, draftText, model) {
  const lines = (text) => (text.trim() ? text.replace(/\n\s*$/, "").split("\n") : []);
  const [sources, drafts] = [lines(sourceText), lines(draftText)];
  if (!drafts.length && !(sources.length && model.translates)) {
    throw new Error(`Paste the ${model.translates ? "source" : "machine translation"} first.`);
  }
  if (sources.length && drafts.length && sources.length !== drafts.length) {
    const sizes = `${counted(sources.length, "line")} and the translation has ${drafts.length}`;
    throw new Error(`The source has ${sizes}. Put each segment on the same line in both.`);
  }
  const all = (drafts.length ? drafts : sources).map(
    (_, place) => new Segment(sources[place] ?? "", drafts[place] ?? null),
  );
  if (all.length > MOST_LINES) throw new Error(`Paste at most ${counted(MOST_LINES, "line")}.`);
  return {
    name: "Pasted text",
    segments: all.filter(hasText),
    note: "",
    check() {},
    async write() {
      const text = all.map((segment) => `${segment.output.replaceAll("\n", " ")}\n`).join("");
      return ["post-edited.txt", new Blob([text], { type: "text/plain" })];
    },
  };
}

export async function fromFile(file, widely) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name}: it has over 30 MB. Use pepe edit.`);
  const content = new Blob([await file.arrayBuffer()]); // The file on the disk may change.
  const post = (path, texts = []) => {
    const form = new FormData();
    form.append("file", content);
    form.append("texts", new Blob([JSON.stringify(texts)]));
    return send("POST", path, form, { name: file.name, widely });
  };
  const read = await (await post("page/read")).json();
  const all = read.segments.map((fields) => new Segment(...fields));
  const segments = all.filter(hasText);
  const skipped = Object.entries(read.skipped).map(([why, count]) => `${count} ${why}`);
  const note = skipped.length ? `Left as they are: ${skipped.join(", ")}.` : "";
  if (!segments.length) throw new Error(`${file.name}: it has nothing to post-edit. ${note}`);
  const codes = (text) => String(text.match(CODES));
  return {
    name: file.name,
    segments,
    note,
    // A text with broken inline codes is refused before it is learned.
    async check(segment) {
      if (codes(segment.text) === codes(segment.mt)) return;
      await post("page/write", all.map((s) => [s === segment ? s.output : s.mt, true]));
    },
    async write() {
      const reply = await post("page/write", all.map((s) => [s.output, !s.isOpen]));
      const dropped = Number(reply.headers.get("Edits-Dropped"));
      if (dropped) notify(`Left out edits that did not fit, in ${counted(dropped, "segment")}.`);
      return [file.name.replace(/(\.[^.]*)?$/, ".edited$1"), await reply.blob()];
    },
  };
}
