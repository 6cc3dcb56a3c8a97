-- Usage: nvim -l neovim.lua INIT_LUA TEMPLATE
-- Types into a second Neovim as a user would, and looks at what that one shows.

local PATIENCE_MS = 60000
local command = { vim.v.progpath, "--embed", "--headless", "-n", "-u", arg[1], arg[2] }
local editor = vim.fn.jobstart(command, { rpc = true })

---@param keys string
local function press(keys)
  vim.rpcrequest(editor, "nvim_input", keys)
end

---Waits until a Lua expression has a value in the editor.
---@param what string
---@param expression string
---@param wanted unknown
local function expect(what, expression, wanted)
  local seen ---@type unknown
  local holds = vim.wait(PATIENCE_MS, function()
    seen = vim.rpcrequest(editor, "nvim_exec_lua", "return " .. expression, {})
    return vim.deep_equal(seen, wanted)
  end, 20)
  assert(holds, ("%s: %s is %s"):format(what, expression, vim.inspect(seen)))
  io.write("ok ", what, "\n")
end

local FINDINGS = [[vim.tbl_map(function(it)
  return { it.code, vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})[1] }
end, vim.diagnostic.get(0))]]
local LINE = "vim.api.nvim_get_current_line()"

expect("the server starts", "#vim.lsp.get_clients({ bufnr = 0 })", 1)

press("6G$Fex")
expect("a finding in unsaved text", FINDINGS, { { "undefined-helper", 'include "shop.fullnam" .' } })

press([[:lua vim.lsp.buf.code_action({ apply = true, filter = function(it) return it.isPreferred end })<CR>]])
expect("its fix", LINE, '  owner: "🚀 é {{ include "shop.fullname" . }}"')
expect("the finding goes", FINDINGS, {})

press("7G$Fg<C-]>")
expect("a jump", "{ vim.fn.expand('%:t'), vim.fn.line('.'), vim.fn.col('.') }", { "values.yaml", 2, 3 })

press("<C-t>ocolour: {{ .Values.web.co<C-x><C-o>")
expect("a completion", "vim.trim(" .. LINE .. ")", "colour: {{ .Values.web.colour")

vim.fn.jobstop(editor)
