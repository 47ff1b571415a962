// Trusts a workspace, breaks it, debugs it and mends it as a person would, and prints what it saw.
const { readdirSync, existsSync } = require("node:fs");
const { chromium, expect: anyExpect } = require("@playwright/test");

const [executablePath, address, project, work] = process.argv.slice(2);
const expect = anyExpect.configure({ timeout: 60_000 });

async function main(page) {
  const seen = {};
  const picture = (name) => page.screenshot({ path: `${work}/${name}.png` });
  const status = page.locator('[id="mouse.mouse.mouse"]');
  const marks = (state) => page.locator(`.testing-run-glyph.codicon-testing-${state}-icon`);
  const pick = async (text, label = text.replace(/^>/, "")) => {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(text);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
  };
  const compareBy = async (operator) => {
    await pick(">View: Focus First Editor Group");
    await pick(":14", "line 14");
    await page.keyboard.press("End");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.insertText(`if goods_cents == 0 or goods_cents ${operator} FREE_SHIPPING_FROM_CENTS:`);
    await page.keyboard.press("Control+s");
  };

  await page.goto(`${address}?folder=${encodeURIComponent(project)}`);
  await expect(page.locator(".statusbar-item", { hasText: "Restricted Mode" })).toBeVisible();
  await pick("test_pricing.py");
  await expect(page.locator(".view-line").first()).toBeVisible();
  const states = `${process.env.XDG_STATE_HOME}/mouse`;
  const hasRun = (name) => existsSync(`${states}/${name}/state.db`);
  seen.untrusted = { items: await status.count(), hasRun: existsSync(states) && readdirSync(states).some(hasRun) };

  await pick(">Workspaces: Manage Workspace Trust");
  await page.getByRole("button", { name: /^Trust/ }).first().click();
  await expect(status).toContainText(/passed \((settled|full)\)/);
  await pick(">View: Close All Editors");
  await pick("pricing.py", "src/cart");
  await expect(page.locator(".codelens-decoration").first()).toContainText(/\d+ tests/);
  await pick("pricing.py:16", "pricing.py");
  await pick(">View: New Editor Group Below");
  await pick("test_pricing.py:19", "test_pricing.py");
  await status.click();
  await expect(marks("passed").first()).toBeVisible();
  await picture("green");

  await compareBy(">");
  await expect(status).toContainText(/failed \(settled\)/);
  await expect(marks("failed").first()).toBeVisible();
  await expect(page.locator(".codelens-decoration", { hasText: "failing" }).first()).toBeVisible();
  await expect(page.locator(".squiggly-error").first()).toBeAttached();
  seen.message = await page.locator(".test-error-content-widget").first().innerText();
  for (const label of ["cart", "pytest", "tests/test_pricing.py"]) {
    const row = page.locator(".test-explorer .monaco-list-row", { hasText: label }).first();
    if ((await row.getAttribute("aria-expanded")) === "false") await row.locator(".monaco-tl-twistie").click();
  }
  await picture("red");
  await page.locator(".test-error-content-widget").first().click();
  await expect(page.locator(".test-output-peek")).toBeVisible();
  await picture("peek");
  await page.keyboard.press("Escape");

  await pick(">View: Focus First Editor Group");
  await pick(">Show or Focus Hover");
  await expect(page.locator(".monaco-hover:visible")).toContainText("Real failure");
  await picture("hover");

  await page.locator(".codelens-decoration", { hasText: "failed" }).first().getByText("Debug").click();
  await expect(status).toContainText("paused");
  await expect(page.locator(".xterm-rows")).toContainText("(Pdb)");
  await picture("debug");
  await page.keyboard.type("continue\n");
  await expect(status).not.toContainText("paused");
  await pick(">View: Toggle Panel Visibility");

  await compareBy(">=");
  await expect(status).toContainText(/passed \(settled\)/);
  await expect(marks("failed")).toHaveCount(0);
  await expect(page.locator(".squiggly-error, .test-error-content-widget")).toHaveCount(0);
  await picture("mended");
  return seen;
}

(async () => {
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1180, height: 720 } });
  // The editor needs nothing from any other host.
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  try {
    console.log(JSON.stringify(await main(page)));
  } catch (error) {
    await page.screenshot({ path: `${work}/stuck.png` });
    console.error(error.message);
    process.exitCode = 1;
  } finally {
    await browser.close();
  }
})();
