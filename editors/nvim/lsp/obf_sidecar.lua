---@type vim.lsp.Config
return {
  cmd = { 'obf-sidecar', 'serve' },
  filetypes = { 'markdown', 'json', 'jsonc', 'toml' },
  root_markers = { '.git' },
  -- A review, or a file in the home, belongs with the project that is open.
  reuse_client = function(client, config)
    return client.name == config.name and (config.root_dir == nil or config.root_dir == client.root_dir)
  end,
  handlers = {
    ['obf/status'] = function(_, status, ctx)
      require('obf').on_status(ctx.client_id, status)
    end,
  },
  commands = {
    ['obf.menu'] = function(command, ctx)
      local client = assert(vim.lsp.get_client_by_id(ctx.client_id))
      require('obf').menu(client, command.arguments[1] --[[@as table]])
    end,
  },
}
