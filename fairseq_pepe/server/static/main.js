// Signing in, choosing whose work this is, and opening and closing a text.

import { call, scope } from "./api.js";
import { $, counted, element, notify, reporting, save } from "./dom.js";
import { drawEffort } from "./effort.js";
import { drawRules } from "./rules.js";
import { Sheet } from "./sheet.js";
import { fromFile, fromLines } from "./texts.js";

const CHOICES = ["model", "user", "project"];
const MOST_RULES = 2000;

let models = [];
let text = null;
let sheet = null;
let panelTurn = 0;

const model = () => models.find(({ name }) => name === scope.model);

async function enter() {
  let caller;
  try {
    caller = await call("GET", "page/caller");
  } catch (error) {
    if (error.status !== 403) throw error;
    if (sessionStorage.getItem("key")) notify(error.message);
    sessionStorage.removeItem("key");
    $("sign-in").hidden = false;
    return $("key").focus();
  }
  models = await call("GET", "v1/models");
  const last = JSON.parse(localStorage.getItem("choices") ?? "{}");
  $("model").replaceChildren(...models.map(({ name }) => new Option(name, name)));
  if (models.some(({ name }) => name === last.model)) $("model").value = last.model;
  $("user").value = caller.hasKey ? caller.user : (last.user ?? caller.user);
  $("project").value = last.user === $("user").value ? last.project : "";
  $("user").disabled = caller.hasKey;
  $("sign-out").hidden = !caller.hasKey;
  $("model-field").hidden = models.length < 2;
  $("sign-in").hidden = true;
  $("who").hidden = $("app").hidden = false;
  notify("");
  await choose();
}

async function choose() {
  for (const name of CHOICES) scope[name] = $(name).value.trim();
  localStorage.setItem("choices", JSON.stringify(scope));
  const { source, target, users, translates } = model();
  const names = new Intl.DisplayNames("en", { type: "language" });
  $("languages").textContent = source ? `${names.of(source)} → ${names.of(target)}` : "";
  $("users").replaceChildren(...users.filter(Boolean).map((value) => element("option", { value })));
  $("drafts-label").textContent = `Machine translation${translates ? ", if you have it" : ""}`;
  await Promise.all([drawPanels(), sheet?.renew()]);
}

const drawPanels = reporting(async () => {
  const turn = ++panelTurn;
  const [rules, effort] = await Promise.all([
    call("GET", "v1/rules", undefined, { limit: MOST_RULES }),
    call("GET", "v1/effort"),
  ]);
  if (turn !== panelTurn) return;
  drawRules(rules, setBlocked);
  drawEffort(effort);
});

const setBlocked = reporting(async (name, blocked) => {
  await call("PUT", `v1/rules/${name}`, { blocked });
  await Promise.all([drawPanels(), sheet?.renew()]);
  $("box")?.focus({ preventScroll: true });
});

function show(opened) {
  sheet?.close();
  text = opened;
  notify("");
  $("start").hidden = $("model").disabled = Boolean(text);
  $("work").hidden = !text;
  $("title").textContent = text?.name;
  $("skipped").textContent = text?.note;
  $("skipped").hidden = !text?.note;
  const actions = { onLearned: drawPanels, block: (name) => setBlocked(name, true) };
  sheet = text && new Sheet(text, model(), actions);
}

const mayLeave = () => !sheet || sheet.isSaved || confirm("Leave without downloading this text?");

const openFiles = reporting(async (files) => {
  if (files.length > 1) throw new Error("Drop one file at a time.");
  if (files.length && mayLeave()) show(await fromFile(files[0], $("widely").checked));
});

function onSubmit(id, action) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    reporting(action)();
  };
}

onSubmit("sign-in", () => {
  sessionStorage.setItem("key", $("key").value.trim());
  $("key").value = "";
  return enter();
});
onSubmit("start", () => show(fromLines($("sources").value, $("drafts").value, model())));
for (const name of CHOICES) $(name).onchange = reporting(choose);
$("notice").lastChild.onclick = () => notify("");
$("close").onclick = () => mayLeave() && show(null);
$("sign-out").onclick = () => {
  if (!mayLeave()) return;
  show(null);
  sessionStorage.removeItem("key");
  location.reload();
};
$("file").onchange = async () => {
  await openFiles([...$("file").files]);
  $("file").value = "";
};

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
document.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("drop").classList.add("over");
};
document.ondragleave = () => $("drop").classList.remove("over");
document.ondrop = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  $("drop").classList.remove("over");
  if (!$("app").hidden) openFiles([...event.dataTransfer.files]);
};
window.onbeforeunload = (event) => {
  if (sheet && !sheet.isSaved) event.preventDefault();
};

$("download").onclick = reporting(async () => {
  const [from, to] = [sheet, text];
  document.body.classList.add("busy");
  try {
    await from.complete();
    if (from !== sheet) return;
    save(...(await to.write()));
    from.isSaved = true;
  } finally {
    document.body.classList.remove("busy");
  }
});
$("export").onclick = reporting(async () => {
  const rows = await call("GET", "v1/export", undefined, { with_matches: true });
  const lines = rows.map((row) => `${JSON.stringify(row)}\n`);
  save("post-edits.jsonl", new Blob(lines, { type: "application/jsonl" }));
});
$("forget").onclick = reporting(async () => {
  const who = scope.user || "the default user";
  if (!confirm(`Erase all that ${who} has taught this model, in every project, for good?`)) return;
  const erased = await call("POST", "v1/forget", undefined, { project: "" });
  await choose();
  const rest = " The network may reflect them until it is trained again.";
  notify(`Erased ${counted(erased.forgotten, "post-edit")}.${erased.in_network ? rest : ""}`);
});

reporting(enter)();
