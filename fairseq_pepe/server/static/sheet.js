// The list of segments, with the editor in the one that is active.

import { call } from "./api.js";
import { $, counted, element, notify, reporting } from "./dom.js";
import { declined, marked, reasons } from "./marks.js";

const ROWS_A_PAGE = 200; // Many more would make typing lag.
const AHEAD = 20;
const AHEAD_OF_ENGINE = 10;
const CHARACTERS_AT_ONCE = 400_000;

export class Sheet {
  isSaved = true;
  #active = null;
  #isConfirming = false;
  #isClosed = false;
  // Each lesson starts a new age, and an offer from an earlier one is asked for again.
  #age = 0;
  #changes = 0;
  #ages = new Map();
  #inView = new Set();
  #nodes = new Map();
  #turn = Promise.resolve();
  #box = element("textarea", { id: "box", rows: 1, ariaLabel: "Your translation" });

  constructor({ segments, check }, model, { onLearned, block }) {
    Object.assign(this, { segments, check, model, onLearned, block });
    this.watcher = new IntersectionObserver((entries) => this.#see(entries));
    $("part").replaceChildren();
    for (let first = 0; first < segments.length; first += ROWS_A_PAGE) {
      const last = Math.min(first + ROWS_A_PAGE, segments.length);
      $("part").append(new Option(`${first + 1}–${last}`, first));
    }
    $("part").hidden = segments.length <= ROWS_A_PAGE;
    $("part").onchange = () => this.#activate(segments[$("part").value]);
    $("news").textContent = "";
    this.#spoken(this.#box, model.target);
    this.#box.oninput = () => {
      this.#active.type(this.#box.value);
      this.#changed();
    };
    $("rows").onkeydown = (event) => this.#press(event);
    this.#count();
    this.#activate(segments[0]);
  }

  close() {
    this.watcher.disconnect();
    this.#isClosed = true;
  }

  // Ask again for what is in view or ahead.
  renew() {
    this.#newAge();
    return this.#refresh(this.#near());
  }

  complete() {
    return this.#refresh(this.segments);
  }

  #turnTo(place) {
    const first = place - (place % ROWS_A_PAGE);
    for (const last of [this.#nodes, this.#inView]) last.clear();
    this.watcher.disconnect();
    const shown = this.segments.slice(first, first + ROWS_A_PAGE);
    $("rows").replaceChildren(...shown.map((segment, n) => this.#row(segment, first + n)));
    $("part").value = first;
  }

  #row(segment, place) {
    const source = element("div", { className: "source" }, segment.src);
    const target = element("div", { className: "target" });
    const number = element("span", { className: "number" }, place + 1);
    const row = element("li", { segment }, number, this.#spoken(source, this.model.source), target);
    row.onclick = () => {
      if (segment !== this.#active && getSelection().isCollapsed) this.#activate(segment);
    };
    this.#nodes.set(segment, row);
    this.watcher.observe(row);
    this.#draw(segment);
    return row;
  }

  // An Arabic sentence may begin with a Latin name, so the language decides where it is known.
  #spoken(node, language) {
    const locale = language && new Intl.Locale(language);
    const direction = (locale?.getTextInfo?.() ?? locale?.textInfo)?.direction;
    return Object.assign(node, { lang: language ?? "", dir: direction === "rtl" ? "rtl" : "auto" });
  }

  #draw(segment) {
    const row = this.#nodes.get(segment);
    if (!row) return;
    const isActive = segment === this.#active;
    row.classList.toggle("active", isActive);
    row.classList.toggle("confirmed", segment.isConfirmed);
    row.classList.toggle("draft", segment.isTouched && !segment.isConfirmed);
    row.classList.toggle("waiting", !segment.result);
    if (isActive) return this.#drawEditor(row.lastChild, segment);
    const parts = segment.isOpen && segment.result ? marked(segment, false) : [segment.text];
    const text = element("div", { className: "text" }, ...parts);
    row.lastChild.replaceChildren(this.#spoken(text, this.model.target));
  }

  // The box itself is never replaced, which would end a syllable that is being composed.
  #drawEditor(cell, segment) {
    const box = this.#box;
    if (!cell.contains(box)) {
      const onclick = this.#confirm;
      const confirm = element("button", { className: "primary", onclick }, "Confirm");
      cell.replaceChildren(
        this.#spoken(element("div", { className: "text" }), this.model.target),
        element("div", { className: "typing" }, box, confirm),
        element("ul", { className: "reasons" }),
        element("details", { className: "quiet" }),
      );
    }
    const [text, , list, others] = cell.children;
    const actions = { toggle: (edit) => this.#toggle(edit), block: this.block };
    const hasEdits = segment.edits.length > 0;
    text.replaceChildren(...(segment.result ? marked(segment, true) : []));
    text.hidden = !hasEdits;
    list.replaceChildren(...reasons(segment, actions));
    others.replaceChildren(...(segment.result ? declined(segment) : []));
    others.hidden = !others.firstChild;
    if (box.value !== segment.text) box.value = segment.text;
    box.readOnly = !segment.result || this.#isConfirming;
    if (CSS.supports("field-sizing", "content")) return;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  }

  #activate(segment) {
    const last = this.#active;
    if (!this.#nodes.has(segment)) this.#turnTo(this.segments.indexOf(segment));
    this.#active = segment;
    if (last) this.#draw(last);
    this.#draw(segment);
    this.#box.focus({ preventScroll: true });
    this.#box.setSelectionRange(segment.text.length, segment.text.length);
    this.#nodes.get(segment).scrollIntoView({ block: "nearest" });
    reporting(() => this.#refresh(this.#near()))();
  }

  #press(event) {
    // An input method's Enter only ends its syllable. Safari tells so by the code alone.
    if (event.isComposing || event.keyCode === 229) return;
    const digit = event.ctrlKey && !event.altKey && /^Digit(\d)$/.exec(event.code)?.[1];
    const step = event.altKey && { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Enter" && !event.shiftKey && event.target === this.#box) {
      if (!event.repeat) this.#confirm();
    } else if (step) {
      this.#activate(this.segments[this.segments.indexOf(this.#active) + step] ?? this.#active);
    } else if (digit) {
      this.#toggle(digit === "0" ? "all" : this.#active.edits[digit - 1]);
    } else {
      return;
    }
    event.preventDefault();
  }

  #toggle(edit) {
    if (!edit || this.#box.readOnly) return;
    if (edit === "all") this.#active.backToMt();
    else this.#active.toggle(edit);
    this.#changed();
    this.#box.focus();
    if (edit !== "all") this.#box.setSelectionRange(edit.to, edit.to);
  }

  #changed() {
    this.isSaved = this.#active.isConfirmed = false;
    this.#draw(this.#active);
    this.#count();
  }

  #confirm = reporting(async () => {
    const segment = this.#active;
    if (this.#isConfirming) return;
    if (!segment.result) return this.#refresh(this.#near());
    if (!segment.text.trim() && segment.mt.trim()) {
      throw new Error("The translation is empty. Type it, or press Ctrl+0 for the MT.");
    }
    const wasTouched = segment.isTouched;
    this.#isConfirming = this.#box.readOnly = segment.isTouched = true;
    const isLeft = (other) => other !== segment && !other.isConfirmed;
    const later = this.segments.slice(this.segments.indexOf(segment));
    const next = later.find(isLeft) ?? this.segments.find(isLeft);
    try {
      const { src, mt, facts, output: pe, result } = segment;
      await this.check(segment);
      await call("POST", "v1/learn", { src, mt, ...facts, pe, ape: result.text });
      segment.isConfirmed = true;
      this.isSaved = false;
      notify("");
      this.#count();
      this.#newAge();
      // The next segment is entered only once it shows what was just learned.
      if (next) await reporting(() => this.#refresh([next]))();
    } finally {
      this.#isConfirming = false;
      segment.isTouched = wasTouched;
      this.#draw(this.#active);
    }
    if (this.#active === segment && next) this.#activate(next);
    else if (this.#active === segment) $("download").focus();
    await this.#refresh(this.#near()).finally(this.onLearned);
  });

  #newAge() {
    this.#age++;
    this.#changes = 0;
    $("news").textContent = "";
  }

  #count() {
    if (this.#isClosed) return;
    const done = this.segments.filter((segment) => segment.isConfirmed).length;
    Object.assign($("progress"), { max: this.segments.length, value: done });
    $("count").textContent = `${done} of ${this.segments.length} confirmed`;
  }

  #see(entries) {
    for (const { target, isIntersecting } of entries) {
      this.#inView[isIntersecting ? "add" : "delete"](target.segment);
    }
    reporting(() => this.#refresh(this.#inView))();
  }

  // Text that the engine must translate is slow and may cost money, so it is asked for late.
  #near() {
    const place = this.segments.indexOf(this.#active);
    const ahead = this.segments.slice(place, place + AHEAD);
    const wanted = ahead.filter((segment, n) => segment.mt !== null || n < AHEAD_OF_ENGINE);
    return new Set([...wanted, ...this.#inView]);
  }

  // One at a time, so that an older answer cannot follow a newer one.
  #refresh(segments) {
    const done = this.#turn.then(() => this.#ask([...segments]));
    this.#turn = done.catch(() => {});
    return done;
  }

  async #ask(segments) {
    const age = this.#age;
    const stale = segments.filter((segment) => segment.isOpen && this.#ages.get(segment) !== age);
    while (stale.length && !this.#isClosed) {
      const batch = takeBatch(stale);
      const body = batch.map(({ src, mt, facts }) => ({ src, mt, ...facts }));
      const results = await call("POST", "v1/edit", body, { explain: true });
      batch.forEach((segment, n) => {
        if (!segment.isOpen) return; // The user began on it meanwhile.
        if (results[n].fallback) notify(results[n].warning);
        const isChanged = segment.result !== null && segment.result.text !== results[n].text;
        this.#ages.set(segment, age);
        segment.offer(results[n]);
        this.#draw(segment);
        if (!isChanged) return;
        if (this.#nodes.has(segment)) flash(this.#nodes.get(segment));
        $("news").textContent = `${counted(++this.#changes, "segment")} updated`;
      });
    }
  }
}

function takeBatch(segments) {
  let [count, share] = [0, 0];
  for (; count < segments.length && share < 1; count++) {
    const { src, mt } = segments[count];
    const length = src.length + (mt?.length ?? 0);
    share += Math.max(1 / (mt === null ? AHEAD_OF_ENGINE : ROWS_A_PAGE), length / CHARACTERS_AT_ONCE);
  }
  return segments.splice(0, count);
}

function flash(row) {
  row.classList.add("fresh");
  row.onanimationend = () => row.classList.remove("fresh");
}
