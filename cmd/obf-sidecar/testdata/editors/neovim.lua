-- The journey in a real Neovim, which has the plugin installed and starts in the project of shop.txtar.
local name = 'db'
local obf = require('obf')

---@param what string
---@param holds fun(): any
---@return any
local function await(what, holds)
  local value
  local ok = vim.wait(15000, function()
    value = holds()
    return value and true or false
  end, 5)
  assert(ok, 'still waiting for ' .. what .. ': ' .. vim.inspect({ obf.statusline(), vim.diagnostic.get(0), vim.api.nvim_buf_get_lines(0, 0, -1, false) }))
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

---Runs :Obf, and picks the entries that start so, one from each menu.
---@param line string
---@param ... string
local function pick(line, ...)
  local titles = { ... }
  vim.ui.select = function(items, options, choose)
    local title = table.remove(titles, 1)
    choose(assert(vim.iter(items):find(function(item)
      return vim.startswith(options.format_item(item), title)
    end), 'no ' .. title .. ' in ' .. vim.inspect(items)))
  end
  vim.cmd('Obf ' .. line)
  await('the menus of ' .. line, function()
    return #titles == 0
  end)
end

---@param pattern string
local function page(pattern)
  await('a page with ' .. pattern, function()
    return vim.bo.filetype == 'markdown' and #vim.lsp.get_clients({ bufnr = 0 }) > 0 and vim.fn.search(pattern) > 0
  end)
end

---@param text string
local function status(text)
  await(text, function()
    return obf.statusline() == text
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

-- No file is open, so the command has to start the server.
assert(obf.statusline() == '')
pick('', 'Trust this project')
status('obf E1 1 to approve 1 to choose')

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
page('+Command: .*--other')
act({ lnum = 0, col = 0 }, 'Approve')
await('the second approval', function()
  return state() == 'available'
end)

pick('import', 'Preview the import of all servers')
page('db (claude-code')
act({ lnum = 0, col = 0 }, 'Import `db`')
await('the copy', function()
  return vim.uv.fs_stat(vim.fs.normalize('~/.config/obf-sidecar/mcp.json'))
end)

pick('conflicts', "Choose OpenCode's command `release`")
status('obf E1')
pick('bind', '1 agent', 'Bind to `local`')
page('Look for mistakes')
vim.ui.input = function(_, answer)
  answer('7')
end
pick('run', 'Run the command `fix-issue`')
page('Fix issue 7')
vim.cmd('Obf run release')
page('Publish the release')

vim.cmd('Obf safe-mode on')
status('obf SAFE MODE E1 1 to approve')
assert(state() == 'unavailable')
pick('', 'Turn safe mode off')
status('obf E1 1 to approve')
assert(#vim.lsp.get_clients() == 1, 'pages have started another server')

assert(vim.deep_equal(vim.fn.getcompletion('Obf re', 'cmdline'), { 'refresh', 'review', 'revoke' }))
assert(vim.deep_equal(vim.fn.getcompletion('Obf safe-mode o', 'cmdline'), { 'off', 'on' }))
vim.cmd.help('Obf')
for _, word in ipairs(obf.complete('', 'Obf ')) do
  assert(vim.fn.search('^:Obf ' .. word) > 0, 'the help lacks ' .. word)
end
vim.cmd.checkhealth('obf')
await('the health report', function()
  return vim.fn.search('OK obf-sidecar version') > 0 and vim.fn.search('café is ready') > 0
end)
