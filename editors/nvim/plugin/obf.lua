if vim.g.loaded_obf then
  return
end
vim.g.loaded_obf = true

if vim.fn.has('nvim-0.11') == 1 then
  vim.lsp.enable('obf_sidecar')
  vim.api.nvim_create_user_command('Obf', function(call)
    require('obf').command(call.args)
  end, {
    nargs = '*',
    desc = 'Review, import and run with obf-sidecar',
    complete = function(lead, line, cursor)
      return require('obf').complete(lead, line:sub(1, cursor))
    end,
  })
end
