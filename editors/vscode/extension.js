const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("ken").get("path"), args: ["lsp"] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "kcl" }));
  client = new LanguageClient("ken", server, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
