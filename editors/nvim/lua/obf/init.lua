-- Renders what the obf-sidecar server says. It decides nothing.
local M = {}

---@class obf.Offer
---@field title string
---@field detail? string
---@field command string
---@field args table<string, any>
---@field inputs? { name: string, prompt: string, optional?: boolean }[]

---@class obf.Status
---@field folder string
---@field state 'scanning'|'ready'|'unsupported'
---@field safeMode boolean
---@field counts? { errors: integer, warnings: integer, needsApproval: integer, conflicts: integer }
---@field problems? string[]

---What each client has last said of its folders.
---@type table<integer, table<string, obf.Status>>
M.statuses = {}

---@param client_id integer
---@param status obf.Status
function M.on_status(client_id, status)
  M.statuses[client_id] = M.statuses[client_id] or {}
  M.statuses[client_id][vim.uri_to_fname(status.folder)] = status
  vim.api.nvim_exec_autocmds('User', { pattern = 'ObfStatus', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---Returns the client and status of the folder that holds a buffer's file, or else the working folder.
---@param bufnr integer
---@return vim.lsp.Client?, obf.Status?
local function find(bufnr)
  for _, path in ipairs({ vim.api.nvim_buf_get_name(bufnr), vim.fn.getcwd() }) do
    local best, found, length = nil, nil, -1
    for id, folders in pairs(M.statuses) do
      local client = vim.lsp.get_client_by_id(id)
      for folder, status in pairs(folders) do
        if client and not client:is_stopped() and #folder > length and vim.startswith(path .. '/', folder .. '/') then
          best, found, length = client, status, #folder
        end
      end
    end
    if best then
      return best, found
    end
  end
end

---Returns the counts of a buffer's project, as text for 'statusline'.
---@param bufnr? integer
---@return string
function M.statusline(bufnr)
  local _, status = find(bufnr or 0)
  if not status or not status.counts then
    return status and 'obf …' or ''
  end
  local parts = { status.safeMode and 'obf SAFE MODE' or 'obf' }
  for _, kind in ipairs({ { 'errors', 'E%d' }, { 'warnings', 'W%d' }, { 'needsApproval', '%d to approve' }, { 'conflicts', '%d to choose' } }) do
    if status.counts[kind[1]] > 0 then
      table.insert(parts, kind[2]:format(status.counts[kind[1]]))
    end
  end
  return table.concat(parts, ' ') .. (status.problems and ' !' or '')
end

---@param client vim.lsp.Client
---@param command string
---@param args table<string, any>
---@param answered? fun(result: any)
local function send(client, command, args, answered)
  local params = { command = command, arguments = { next(args) and args or vim.empty_dict() } }
  client:request('workspace/executeCommand', params, function(err, result)
    if err then
      vim.notify(err.message, vim.log.levels.ERROR)
    elseif answered then
      answered(result)
    end
  end)
end

---Asks for the inputs of an offer from the nth on, and carries it out.
---@param client vim.lsp.Client
---@param offer obf.Offer
---@param n integer
local function take(client, offer, n)
  local input = (offer.inputs or {})[n]
  if input then
    vim.ui.input({ prompt = input.prompt .. ' ' }, function(text)
      if text and (text ~= '' or input.optional) then
        offer.args[input.name] = text
        take(client, offer, n + 1)
      end
    end)
  elseif offer.command == 'obf.menu' then
    M.menu(client, offer.args)
  else
    send(client, offer.command, offer.args)
  end
end

---Shows one of the server's menus in vim.ui.select.
---@param client vim.lsp.Client
---@param args { folder?: string, topic?: string, id?: string }
function M.menu(client, args)
  send(client, 'obf.menu', vim.tbl_extend('force', args, { quiet = true }), function(menu)
    if #menu.choices == 0 then
      return vim.notify(menu.empty)
    end
    vim.ui.select(menu.choices, {
      prompt = menu.title,
      kind = 'obf',
      ---@param offer obf.Offer
      format_item = function(offer)
        return offer.title .. (offer.detail and '  (' .. offer.detail .. ')' or '')
      end,
    }, function(offer)
      if offer then
        offer.args.folder = args.folder
        take(client, offer, 1)
      end
    end)
  end)
end

---@class obf.Subcommand
---@field topic? string the menu that it opens with no word after it
---@field command? string what it sends otherwise
---@field args? fun(rest: string): table<string, any>
---@field words? string[] all that may follow it

---@param rest string
---@return table<string, any>
local function switch(rest)
  return { enabled = rest == 'on' }
end

---@type table<string, obf.Subcommand>
local subcommands = {
  activity = { command = 'obf.activity' },
  assets = { topic = 'assets' },
  bind = { topic = 'models' },
  conflicts = { topic = 'conflicts' },
  connect = { topic = 'connect' },
  explain = { command = 'obf.explain', args = function(rest) return { path = rest } end },
  import = { topic = 'imports', command = 'obf.import', args = function(rest) return { kind = rest } end, words = { 'config', 'hooks', 'mcp' } },
  preset = { topic = 'presets', command = 'obf.setPreset', args = function(rest) return { preset = rest, newSession = true } end },
  refresh = { command = 'obf.refresh' },
  review = { topic = 'waiting', command = 'obf.review', args = function(rest) return { id = rest } end },
  revoke = { topic = 'approved' },
  run = { topic = 'run', command = 'obf.run', args = function(rest) return { id = rest:match('%S+'), arguments = rest:match('%S+%s*(.*)') } end },
  ['safe-mode'] = { command = 'obf.setSafeMode', args = switch, words = { 'off', 'on' } },
  search = { command = 'obf.search', args = function(rest) return { query = rest } end },
  settings = { topic = 'settings' },
  sources = { topic = 'sources' },
  tools = { topic = 'tools' },
  trust = { command = 'obf.trust', args = switch, words = { 'off', 'on' } },
}

---Returns the client of the current project, which it starts if no file has done so.
---@return vim.lsp.Client?, string?
local function connect()
  local client, status = find(0)
  local root = vim.fs.root(0, '.git')
  if client and status and (not root or vim.startswith(vim.uri_to_fname(status.folder) .. '/', root .. '/')) then
    return client, status.folder
  end
  root = root or vim.fs.root(vim.fn.getcwd(), '.git') or vim.fn.getcwd()
  local id = vim.lsp.start(vim.tbl_extend('force', vim.lsp.config.obf_sidecar, { root_dir = root }), { attach = false })
  client = id and vim.lsp.get_client_by_id(id)
  if client and vim.wait(5000, function() return client.initialized == true end, 2) then
    return client, vim.uri_from_fname(root)
  end
end

---Carries out :Obf.
---@param line string
function M.command(line)
  local name, rest = vim.trim(line):match('^(%S*)%s*(.*)')
  local sub = name == '' and { topic = 'project' } or subcommands[name]
  local picks = sub and sub.topic and rest == ''
  if not sub or not picks and (not sub.command or sub.words and not vim.list_contains(sub.words, rest)) then
    return vim.notify(('Usage: :Obf %s'):format(sub and name .. ' ' .. table.concat(sub.words or {}, '|') or table.concat(M.complete('', 'Obf '), '|')), vim.log.levels.ERROR)
  end
  local client, folder = connect()
  if not client then
    vim.notify('obf-sidecar does not start. See :checkhealth obf', vim.log.levels.ERROR)
  elseif picks then
    M.menu(client, { folder = folder, topic = sub.topic })
  else
    send(client, sub.command, vim.tbl_extend('force', sub.args and sub.args(rest) or {}, { folder = folder }))
  end
end

---Completes :Obf.
---@param lead string
---@param line string up to the cursor
---@return string[]
function M.complete(lead, line)
  local name = line:match('Obf%s+(%S+)%s')
  local words = name and (subcommands[name] or {}).words or not name and vim.tbl_keys(subcommands) or {}
  words = vim.tbl_filter(function(word) return vim.startswith(word, lead) end, words)
  table.sort(words)
  return words
end

return M
