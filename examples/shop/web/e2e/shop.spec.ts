import { expect, test } from "@playwright/test";

test("the page adds up what the service sells", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("status")).toHaveText("£10.75");
});
