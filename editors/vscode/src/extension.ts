import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** Helpers and NOTES.txt have a language only where another extension gives them one. */
const DOCUMENTS = [
  { scheme: "file", language: "helm" },
  { scheme: "file", language: "yaml" },
  { scheme: "file", pattern: "**/templates/**/*.{tpl,txt,yaml,yml}" },
  { scheme: "file", pattern: "**/{values.schema.json,Kustomization,*.gotmpl}" },
];

let client: LanguageClient | undefined;
/** Restarts wait for each other, so that only one server runs. */
let restarts = Promise.resolve();

async function start(): Promise<void> {
  const settings = workspace.getConfiguration("chartlint");
  const command = settings.get("path", "chartlint");
  const args = ["lsp", "--stdio", ...settings.get<string[]>("arguments", [])];
  const starting = new LanguageClient("chartlint", { command, args }, { documentSelector: DOCUMENTS });
  try {
    await starting.start();
    client = starting;
  } catch (error) {
    const advice = "Install it, or set chartlint.path.";
    void window.showErrorMessage(`Cannot run ${command}: ${String(error)}. ${advice}`);
  }
}

async function stop(): Promise<void> {
  const running = client;
  client = undefined;
  await running?.dispose();
}

function restart(): Promise<void> {
  restarts = restarts.then(stop).then(start, start);
  return restarts;
}

export function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("chartlint.restart", restart),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("chartlint")) {
        void restart();
      }
    }),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return restarts.then(stop);
}
