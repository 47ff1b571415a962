import { expect, test } from "vitest";
import { price, total } from "./money.js";

test("a price has two decimals", () => {
  expect(price(450)).toBe("£4.50");
});

test("the total adds every product", () => {
  expect(total([{ cents: 450 }, { cents: 625 }])).toBe(1075);
});
