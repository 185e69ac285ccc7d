// No test may reach a real provider, whatever the developer has exported.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC|OPENAI|OLLAMA)_/.test(name)) delete process.env[name];
}
