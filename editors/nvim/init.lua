vim.lsp.config('obf_sidecar', {
  cmd = { 'obf-sidecar', 'serve' },
  filetypes = { 'markdown', 'json', 'jsonc', 'toml' },
  root_markers = { '.git' },
})
vim.lsp.enable('obf_sidecar')
