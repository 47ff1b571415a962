-- Breaks and mends a project in Neovim, and prints what that shows. The set-up is the manual's.
local source, test = vim.env.SOURCE, vim.env.TEST

local function wait_for(what, condition)
  assert(vim.wait(80000, condition, 20), "it never showed " .. what)
end

local function save(old, new)
  vim.cmd("silent %s/" .. old .. "/" .. new .. "/ | silent write")
end

vim.cmd.edit(vim.fn.fnameescape(test))
local tests = vim.api.nvim_get_current_buf()
local function lens()
  local first = vim.lsp.codelens.get({ bufnr = tests })[1]
  return first and first.lens.command.title or ""
end
wait_for("a pass", function() return lens():match("^passed in %d+ ms$") ~= nil end)

vim.cmd.split(source)
save("a + b", "a - b")
wait_for("the blame", function() return #vim.diagnostic.get(0) > 0 end)
local failure, blame = vim.diagnostic.get(tests)[1], vim.diagnostic.get(0)[1]
local line = vim.api.nvim_buf_get_lines(tests, failure.lnum, failure.lnum + 1, true)[1]
local shown = { marked = line:sub(failure.col + 1, failure.end_col), message = failure.message, blamed = blame.lnum + 1 }

save("a - b", "a + b")
wait_for("the fix", function() return #vim.diagnostic.get() == 0 end)
io.stdout:write(vim.json.encode(shown))
vim.cmd.qall()
