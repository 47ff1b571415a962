import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const port = Number(process.env.PORT ?? 8431);

export default defineConfig({
  testDir: "e2e",
  webServer: { command: `python3 ../api/shop.py ${port}`, port, stderr: "ignore" },
  use: {
    baseURL: `http://127.0.0.1:${port}`,
    launchOptions: { executablePath: execSync("command -v chromium").toString().trim() },
    screenshot: "only-on-failure",
    trace: "retain-on-failure",
  },
});
