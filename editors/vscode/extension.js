const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("ken").get("path"), args: ["lsp"] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "kcl" }));
  // For the KCL that is inline in Compositions.
  documentSelector.push({ scheme: "file", language: "yaml" });
  client = new LanguageClient("ken", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
