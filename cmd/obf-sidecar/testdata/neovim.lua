-- Drives the main job in a real Neovim, in a repository whose .mcp.json has a local server.
-- Usage: nvim --clean --headless -l neovim.lua INIT_LUA SERVER_NAME
local init, name = arg[1], arg[2]
dofile(init)

---@param what string
---@param holds fun(): any
---@return any
local function await(what, holds)
  local value
  local ok = vim.wait(15000, function()
    value = holds()
    return value and true or false
  end, 5)
  assert(ok, 'still waiting for ' .. what .. ': ' .. vim.inspect(vim.diagnostic.get(0)))
  return value
end

---@param code string
---@return vim.Diagnostic?
local function diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(d)
    return d.code == code and d.message:find('`' .. name .. '`', 1, true)
  end)
end

---@return string
local function state()
  local out = vim.system({ 'obf-sidecar', 'list', 'mcp', '--format', 'json' }):wait().stdout
  return vim.iter(vim.json.decode(out).assets):find(function(a)
    return a.name == name and a.ecosystem == 'claude-code'
  end).state
end

---Picks the code action at a diagnostic whose title starts so, as a user would.
---@param at vim.Diagnostic
---@param title string
---@return lsp.CodeAction
local function act(at, title)
  local chosen
  vim.ui.select = function(items, _, choose)
    chosen = vim.iter(items):find(function(item)
      return vim.startswith(item.action.title, title)
    end)
    choose(chosen)
  end
  vim.api.nvim_win_set_cursor(0, { at.lnum + 1, at.col })
  vim.lsp.buf.code_action()
  return await(title, function()
    return chosen and chosen.action
  end)
end

---Types text right after the first match of a pattern in the server's entry.
---@param pattern string
---@param text string
local function type_after(pattern, text)
  vim.fn.cursor(1, 1)
  vim.fn.search('"' .. name .. '"')
  local row, col = unpack(vim.fn.searchpos(pattern, 'e'))
  vim.api.nvim_buf_set_text(0, row - 1, col, row - 1, col, { text })
end

vim.cmd.edit('.mcp.json')
await('the server', function()
  return diagnostic('needs-approval')
end)

type_after([["args": \[]], '"😀", 42, ')
local fault = await('the fault', function()
  return diagnostic('wrong-type')
end)
assert(vim.api.nvim_buf_get_text(0, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})[1] == '42', 'the wrong text is underlined')
act(fault, 'Put the value in quotes')
local waiting = await('the repair', function()
  return diagnostic('needs-approval')
end)
vim.cmd.write()

local approve = act(waiting, 'Approve')
await('the approval', function()
  return state() == 'available' and not diagnostic('needs-approval')
end)

type_after([["args": \[]], '"--other", ')
vim.cmd.write()
local changed = await('the warning', function()
  return diagnostic('approval-changed')
end)
assert(changed.severity == vim.diagnostic.severity.WARN)
local reply = vim.lsp.get_clients()[1]:request_sync('workspace/executeCommand', approve.command, 15000, 0)
assert(reply.err and reply.err.data.code == 'stale_version', 'the old action is not refused: ' .. vim.inspect(reply))
assert(state() == 'needs-approval')

act(changed, 'Review')
await('the page', function()
  return vim.bo.filetype == 'markdown' and #vim.lsp.get_clients({ bufnr = 0 }) > 0
end)
assert(vim.fn.search('+Command: .*--other') > 0, 'the page has no diff')
act({ lnum = 0, col = 0 }, 'Approve')
await('the second approval', function()
  return state() == 'available'
end)
