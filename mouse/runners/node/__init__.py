"""What the runners of JavaScript and TypeScript share; each is one module here."""
