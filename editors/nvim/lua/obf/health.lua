local M = {}

function M.check()
  vim.health.start('obf-sidecar')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('It needs Neovim 0.11 or later.')
  end
  local cmd = vim.lsp.config.obf_sidecar.cmd
  if type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
    return vim.health.error(cmd[1] .. ' is not on PATH.', "Put it there, or set it with vim.lsp.config('obf_sidecar', { cmd = { PATH, 'serve' } }).")
  elseif type(cmd) == 'table' and #cmd == 2 then
    vim.health.ok(vim.trim(vim.system({ cmd[1], '--version' }):wait(5000).stdout or ''))
  end
  local clients = vim.lsp.get_clients({ name = 'obf_sidecar' })
  if #clients == 0 then
    vim.health.info('No server runs. One starts with a Markdown, JSON or TOML file, or with :Obf.')
  end
  for _, client in ipairs(clients) do
    for folder, status in pairs(require('obf').statuses[client.id] or {}) do
      vim.health.ok(('%s is %s%s.'):format(folder, status.state, status.safeMode and ', in safe mode' or ''))
      for _, problem in ipairs(status.problems or {}) do
        vim.health.warn(problem)
      end
    end
  end
end

return M
