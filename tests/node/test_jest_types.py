"""ts-jest's caches must not hide a type error that a run with no cache would report."""

import json

from mouse.model.jobs import Job
from mouse.runners.protocol import Listener
from tests.harness import Project
from tests.node.test_jest_warm import Warmed

OPTIONS = {
    "strict": True,
    "lib": ["es5"],
    "types": [],
    "skipLibCheck": True,
    "esModuleInterop": True,
}
CHAIN = {
    "package.json": json.dumps({"jest": {"preset": "ts-jest"}}),
    "tsconfig.json": json.dumps({"compilerOptions": OPTIONS}),
    "jest.d.ts": "declare const test: any, expect: any;",
    "amount.ts": "export type Amount = number;",
    "price.ts": "import { Amount } from './amount'; export const price = () => 2 as any as Amount;",
    "index.ts": "export { price } from './price';",
    "price.test.ts": """
        import { price } from "./index";
        const two: number = price();
        test("price", () => expect(two).toBe(2));
    """,
}


def test_a_type_that_breaks_three_imports_away_fails_cold_and_warm(project: Project) -> None:
    shop = Warmed(project, CHAIN)

    async def cold_failures() -> int:
        result = await shop.runner.run(Job(), Listener())
        assert result.complete
        return sum(outcome.failed for outcome in result.outcomes)

    async def scenario() -> None:
        assert await cold_failures() == 0
        assert not await shop.failures("price.test.ts")
        project.replace("amount.ts", "number", "string")
        assert "TS2322" in await shop.failures("price.test.ts")
        assert await cold_failures() == 1

        project.replace("amount.ts", "string", "number")
        project.replace("price.ts", "2", "3")
        assert "Received: 3" in await shop.failures("price.test.ts")
        assert shop.is_ready
        project.write({"new.ts": "export {};"})
        assert not shop.is_ready

    shop.play(scenario)
