// No test may reach a real provider or a shared queue, whatever the developer has exported.
for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC|OPENAI|OLLAMA)_|^TILLGREEN_(REDIS_URL|TOKEN)$/.test(name)) delete process.env[name];
}
