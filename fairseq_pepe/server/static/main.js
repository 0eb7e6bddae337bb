// Putting the page together: signing in, whose work this is, and which text is open.
// The address names the open text, so that Back, Forward and a reload all go through `navigate`.

import { call, scope, send, server } from "./api.js";
import { choices, choose, FIELDS, forgetChoices, recall } from "./choices.js";
import { searchWith } from "./concordance.js";
import { addressOf, download, drawDocuments, listDocuments, loadDocument } from "./documents.js";
import { $, busy, counted, element, later, notify, onSubmit, pairName, reporting, save } from "./dom.js";
import { drawEffort } from "./effort.js";
import { sendFile, takeFiles } from "./files.js";
import { discard, flush } from "./outbox.js";
import { RulePanel } from "./rules.js";
import { changeSettings, chosenLanguages, listLanguages, openSettings } from "./settings.js";
import { Sheet } from "./sheet.js";
import { drawImports, listImports, teach } from "./teaching.js";

const NO_KEY = "The key is wrong or revoked. Ask for a new one. What you typed is kept.";

let caller = null;
let models = [];
let sheet = null;
let turn = 0;

const model = () => models.find(({ name }) => name === scope.model);
const languages = () => (model().source ? [model().source, model().target] : choices.languages);
const language = () => sheet?.editor.segment.language ?? languages()?.[1] ?? "";
const welcomeSelects = () => [$("from"), $("into")];

const rules = new RulePanel(language, () => sheet?.renew());
const search = searchWith(language);

async function enter() {
  for (const name of FIELDS) delete scope[name];
  caller = await call("GET", "page/caller");
  models = await call("GET", "v1/models");
  recall(caller, models);
  $("user").disabled = caller.hasKey;
  $("project").disabled = Boolean(caller.project);
  $("sign-out").hidden = !caller.hasKey;
  $("open-settings").hidden = !caller.hasSettings;
  $("model-field").hidden = models.length < 2;
  $("sign-in").hidden = true;
  $("who").hidden = $("app").hidden = false;
  notify("key", "");
  await flush();
  await navigate();
}

function askForKey() {
  if (sessionStorage.getItem("key")) notify("key", NO_KEY);
  sessionStorage.removeItem("key");
  show(null);
  $("who").hidden = $("app").hidden = true;
  $("sign-in").hidden = false;
  $("key").focus();
}

async function navigate() {
  const [address, own] = [new URLSearchParams(location.hash.slice(1)), ++turn];
  const id = address.get("text");
  show(null);
  if (id && models.some(({ name }) => name === address.get("model"))) {
    choose({ model: address.get("model") });
  }
  try {
    const text = id ? await loadDocument(id) : null;
    if (own !== turn) return;
    if (text) choose({ user: text.user, project: text.project });
    show(text);
  } catch (error) {
    if (error.status !== 404) throw error;
    history.replaceState(null, "", location.pathname);
    show(null);
    notify("action", error.message);
  }
  await drawAll();
}

function show(text) {
  sheet?.close();
  $("home").hidden = Boolean(text || location.hash);
  $("model").disabled = Boolean(text);
  $("work").hidden = !text;
  $("title").textContent = text?.name;
  $("skipped").textContent = text?.note;
  $("skipped").hidden = !text?.note;
  const thenType = (action) => (name) => action(name).then(() => $("box")?.focus());
  const actions = { learned, search, block: thenType(rules.block), pin: thenType(rules.pin) };
  sheet = text && new Sheet(text, actions);
}

function goHome() {
  if (location.hash) history.pushState(null, "", location.pathname);
  return navigate();
}

async function drawAll() {
  const { users, translates } = model();
  const isNew = caller.hasSettings ? !caller.user || !languages() : !choices.isWelcomed && !scope.user;
  $("languages").textContent = pairName(sheet?.text.languages ?? languages());
  $("users").replaceChildren(...users.filter(Boolean).map((value) => element("option", { value })));
  $("drafts-label").textContent = `Machine translation${translates ? ", if you have it" : ""}`;
  $("welcome").hidden = !isNew;
  $("skip").hidden = caller.hasSettings;
  $("welcome-languages").hidden = $("welcome-languages").disabled = Boolean(model().source) && !caller.hasSettings;
  document.body.classList.toggle("new", isNew && caller.hasSettings && !sheet);
  if (isNew) await listLanguages(welcomeSelects(), languages());
  await Promise.all([drawHome(), drawPanels(), drawScope(), search($("phrase").value, false)]);
}

async function drawHome() {
  if (sheet) return;
  const { user } = scope;
  const [documents, imports] = await Promise.all([listDocuments(), listImports()]);
  if (user !== scope.user) return;
  drawDocuments(documents, drawHome);
  drawImports(imports, drawAll);
}

const drawPanels = reporting(async () => {
  const [effort] = await Promise.all([call("GET", "v1/effort"), rules.draw()]);
  drawEffort(effort);
}, "panels");

async function drawScope() {
  const asked = JSON.stringify(scope);
  const { projects, warning } = await call("GET", "page/scope");
  if (asked !== JSON.stringify(scope)) return;
  $("projects").replaceChildren(...projects.map((value) => element("option", { value })));
  $("doubt").textContent = warning;
}

// The panels wait for a pause, since the next segment's edits matter more.
const learned = later(700, reporting(() => Promise.all([drawPanels(), drawScope()]), "panels"));

// The open text follows a new name or project, with what it has taught.
async function switchTo(chosen) {
  if (sheet) {
    const { user, project } = { ...scope, ...chosen };
    const place = [user || "the default user", project && `in the project ${project}`].join(" ").trim();
    const isNamed = !scope.user && project === scope.project;
    const question = `Move this text, and what it has taught, to ${place}? Cancel closes it as it is.`;
    if (!isNamed && sheet.hasTaught && !confirm(question)) {
      choose(chosen);
      return goHome();
    }
    await flush();
    await send("POST", `${sheet.text.path}/move`, undefined, chosen).catch((error) => {
      choose(scope);
      throw error;
    });
  }
  choose(chosen);
  $("taught").replaceChildren();
  await Promise.all([drawAll(), sheet?.renew()]);
}

const teachFiles = reporting(async (files, glossary, answers = { languages: languages() }) => {
  if (sheet) await goHome();
  await teach(files, answers, glossary);
  await drawAll();
});

const openFiles = reporting(async (files) => {
  if (files.length > 1) throw new Error("Drop one file at a time.");
  if (!files.length || $("app").hidden) return;
  if (/\.tbx$/i.test(files[0].name)) return teachFiles(files, true);
  const answers = { languages: languages(), widely: $("widely").checked };
  const reply = await busy($("drop"), () => sendFile("page/documents", files[0], answers));
  if (reply?.teach) return teachFiles(files, false, { ...reply.teach, widely: false });
  if (reply) await open(reply.id);
  if (reply?.isKnown) $("news").textContent = "Your work on this file is as you left it";
});

function open(id) {
  history.pushState(null, "", addressOf(id));
  return navigate();
}

onSubmit("sign-in", () => {
  sessionStorage.setItem("key", $("key").value.trim());
  $("key").value = "";
  return enter();
});
onSubmit("welcome", async () => {
  const [name, pair] = [$("name").value.trim(), chosenLanguages(welcomeSelects())];
  if (caller.hasSettings) await changeSettings({ name, languages: pair });
  Object.assign(choices, { languages: pair, isWelcomed: true });
  choose({ user: name });
  $("welcome").reset();
  await enter();
});
$("skip").onclick = reporting(() => {
  choices.isWelcomed = true;
  return switchTo({});
});
onSubmit("start", async () => {
  const body = { sources: $("sources").value, drafts: $("drafts").value, languages: languages() };
  const { id } = await call("POST", "page/documents/pasted", body);
  for (const name of ["sources", "drafts"]) sessionStorage.removeItem(name);
  $("sources").value = $("drafts").value = "";
  await open(id);
});
for (const name of ["sources", "drafts"]) {
  $(name).value = sessionStorage.getItem(name) ?? "";
  $(name).oninput = reporting(() => {
    if ($(name).value.length < 1_000_000) sessionStorage.setItem(name, $(name).value);
  });
}
for (const name of FIELDS) {
  $(name).onchange = reporting(() => switchTo({ [name]: $(name).value.trim() }));
}
takeFiles(
  {
    drop: openFiles,
    "drop-work": (files) => teachFiles(files, false),
    "drop-terms": (files) => teachFiles(files, true),
  },
  openFiles,
);

$("close").onclick = reporting(goHome);
$("download").onclick = reporting(() => {
  const own = sheet;
  return download(own, () => own === sheet);
});
$("open-settings").onclick = reporting(() =>
  openSettings(({ name }) => {
    if (name !== caller.user) choose({ user: name });
    return enter();
  }),
);
$("sign-out").onclick = async () => {
  await flush();
  forgetChoices();
  sessionStorage.removeItem("key");
  location.replace(location.pathname);
};
$("export").onclick = reporting(() =>
  busy($("export"), async () => save("pepe-export.zip", await (await send("GET", "page/export")).blob())),
);
$("forget").onclick = reporting(async () => {
  const who = scope.user || "the default user";
  if (!confirm(`Erase all that ${who} has taught, and their texts, in every project, for good?`)) return;
  const documents = await listDocuments();
  const erased = await call("POST", "v1/forget", undefined, { project: "" });
  for (const { id } of documents) discard(id);
  forgetChoices();
  for (const id of ["phrase", "filter"]) $(id).value = "";
  $("taught").replaceChildren();
  history.replaceState(null, "", location.pathname);
  await enter();
  forgetChoices();
  const rest = " The network may reflect them until it is trained again.";
  notify("action", `Erased ${counted(erased.forgotten, "post-edit")}.${erased.in_network ? rest : ""}`);
});

server.addEventListener("refused", askForKey);
server.addEventListener("back", reporting(() => (caller ? sheet || navigate() : enter())));
window.onpopstate = reporting(() => $("app").hidden || navigate());
// Another tab, or a watched folder, may have been at work.
window.onfocus = reporting(() => {
  if ($("app").hidden) return;
  return sheet ? sheet.catchUp(() => loadDocument(sheet.text.id)) : Promise.all([drawHome(), drawPanels()]);
}, "panels");

reporting(enter)();
