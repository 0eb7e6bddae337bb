// One segment: its MT, the edits that were offered, and the text as the user has it now.

// A text box knows only one kind of line break.
const boxed = (text) => text.replace(/\r\n?/g, "\n");

export class Segment {
  isConfirmed = false;
  isTouched = false;
  result = null;
  edits = [];

  // `facts` are what its file tells of it, which go with each request.
  constructor(src, mt, facts = {}) {
    this.src = src;
    this.mt = mt;
    this.facts = facts;
    this.text = boxed(mt ?? "");
  }

  get isOpen() {
    return !this.isConfirmed && !this.isTouched;
  }

  // Text that was not retyped keeps its own line breaks.
  get output() {
    const same = [this.result?.text, this.mt].find((text) => text && boxed(text) === this.text);
    return same ?? (this.mt?.includes("\r\n") ? this.text.replaceAll("\n", "\r\n") : this.text);
  }

  offer(result) {
    this.result = result;
    this.mt = result.mt;
    this.#lay(true);
  }

  backToMt() {
    this.#lay(false);
    this.isTouched = true;
  }

  stateOf(edit) {
    const now = this.text.slice(edit.from, edit.to);
    return now === edit.text ? "made" : now === edit.old ? "undone" : "retyped";
  }

  toggle(edit) {
    const state = this.stateOf(edit);
    if (state === "retyped") return;
    const words = state === "made" ? edit.old : edit.text;
    const growth = words.length - (edit.to - edit.from);
    this.text = this.text.slice(0, edit.from) + words + this.text.slice(edit.to);
    edit.to += growth;
    for (const later of this.edits.slice(this.edits.indexOf(edit) + 1)) {
      later.from += growth;
      later.to += growth;
    }
    this.isTouched = true;
  }

  // Follow each edit's place through typing. An edit that the typing touches takes it in.
  type(text) {
    const old = this.text;
    const most = Math.min(old.length, text.length);
    let [start, tail] = [0, 0];
    while (start < most && old[start] === text[start]) start++;
    while (tail < most - start && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const [end, growth] = [old.length - tail, text.length - old.length];
    for (const edit of text === old ? [] : this.edits) {
      if (end < edit.from) {
        edit.from += growth;
        edit.to += growth;
      } else if (start <= edit.to) {
        edit.from = Math.min(edit.from, start);
        edit.to = Math.max(edit.to, end) + growth;
      }
    }
    this.text = text;
    this.isTouched = true;
  }

  #lay(isEdited) {
    const points = [...this.mt]; // The server counts code points, and strings count UTF-16 units.
    const slice = (start, end) => boxed(points.slice(start, end).join(""));
    let [text, done] = ["", 0];
    this.edits = this.result.edits.map((change) => {
      const edit = { ...change, text: boxed(change.text), old: slice(change.start, change.end) };
      edit.lead = slice(done, change.start);
      edit.from = text.length + edit.lead.length;
      text += edit.lead + (isEdited ? edit.text : edit.old);
      edit.to = text.length;
      done = change.end;
      return edit;
    });
    this.tail = slice(done);
    this.text = text + this.tail;
  }
}
