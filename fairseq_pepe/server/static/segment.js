// One segment: its MT, what was offered for it, and the text as the user has it now.

import { boxed, Change } from "./change.js";

export class Segment {
  result = null;
  edits = [];
  suggestions = [];
  // The text that is on its way to be learned, and whether that is in spite of a warning.
  asked = null;
  insists = false;
  #verdict = null;
  #stored = null;

  constructor(place, { src, mt, language, times, ...work }) {
    Object.assign(this, { place, src, mt, language, times });
    this.restore(work);
  }

  // `ape` is the offer that the text was made from. It is null where the text came with the file.
  restore({ text, ape, confirmed = this.confirmed, confirm = null, insists = false }) {
    this.#stored = text;
    this.text = boxed(text ?? this.result?.text ?? this.mt);
    this.ape = text === null ? this.text : ape && boxed(ape);
    Object.assign(this, { confirmed, asked: confirm, insists });
  }

  // What the server keeps of it.
  get record() {
    const { place, asked: confirm, insists } = this;
    if (this.isOpen) return { place, text: null, ape: null, confirm, insists };
    return { place, text: this.output, ape: this.ape && this.#spelled(this.ape), confirm, insists };
  }

  get takesOffers() {
    return this.ape !== null && this.confirmed === null && this.asked === null;
  }

  // It holds nothing of the user's own.
  get isOpen() {
    return this.takesOffers && this.text === this.ape;
  }

  get isConfirmed() {
    return this.confirmed !== null && this.output === this.confirmed;
  }

  get isOnItsWay() {
    return this.asked !== null && this.output === this.asked;
  }

  get output() {
    return this.#spelled(this.text);
  }

  // What the server said of this very text, if it has.
  get verdict() {
    return this.#verdict?.text === this.output ? this.#verdict : null;
  }

  set verdict(verdict) {
    this.#verdict = verdict;
  }

  // In a draft, new edits are made and withdrawn ones undone, where the user left the words alone.
  offer(result) {
    const [wasOpen, old, points] = [this.isOpen, this.edits, [...result.mt]];
    const change = (facts, parts) => new Change(facts, parts, points, result.edits);
    this.edits = result.edits.map((edit) => change(edit, [edit]));
    this.suggestions = result.suggestions.map((each) => change(each, each.edits));
    if (wasOpen) {
      this.text = boxed(result.text);
    } else if (result.mt === this.mt) {
      const gone = old.filter((edit) => !this.edits.some(({ key }) => key === edit.key));
      const fresh = this.edits.filter((edit) => edit.stateIn(this.ape) !== "made");
      for (const edit of gone) this.text = edit.imposed(this.text, "undone");
      for (const edit of fresh) this.text = edit.imposed(this.text, "made");
    }
    Object.assign(this, { result, mt: result.mt, ape: boxed(result.text) });
  }

  // Text that was not retyped keeps its own line breaks.
  #spelled(text) {
    const known = [this.confirmed, this.#stored, this.result?.text, this.mt];
    const same = known.find((each) => each && boxed(each) === text);
    return same ?? (this.mt.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  }
}
