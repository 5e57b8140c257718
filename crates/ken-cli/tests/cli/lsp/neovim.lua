-- Uses the server through Neovim's own client. A failed assertion makes Neovim exit with 1.
local patience = 120000

local function wait_for(what, condition)
  assert(vim.wait(patience, condition, 20), "never happened: " .. what)
end

local function ask(method, line, character)
  local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = line, character = character } }
  local buffer = vim.api.nvim_get_current_buf()
  return vim.lsp.get_clients({ bufnr = buffer })[1]:request_sync(method, params, patience, buffer).result
end

vim.cmd.edit(vim.fn.fnameescape("a b é/main.k"))
wait_for("the server attaches", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)

vim.api.nvim_buf_set_lines(0, 2, 3, true, { '    replicas = len("😀"), teir = "web"' })
wait_for("the slip is reported", function() return #vim.diagnostic.get(0) == 1 end)
local slip = vim.diagnostic.get(0)[1]
assert(vim.fn.getline(3):sub(slip.col + 1, slip.end_col) == "teir", vim.inspect(slip))

vim.api.nvim_buf_set_lines(0, 2, 4, true, { "    replicas=1", "    tier = " })
local items = ask("textDocument/completion", 3, 11).items
assert(items[1].label == '"web"' and items[2].label == '"db"', vim.inspect(items))
assert(ask("textDocument/hover", 2, 6).contents.value:find("How many to run."))
local declaration = vim.uri_to_fname(ask("textDocument/definition", 2, 6)[1].uri)
assert(vim.endswith(declaration, "a b é/models/app.k"), declaration)

vim.api.nvim_buf_set_lines(0, 3, 4, true, { "}" })
wait_for("the faults are gone", function() return #vim.diagnostic.get(0) == 0 end)
vim.lsp.buf.format({ timeout_ms = patience })
vim.cmd.write()
