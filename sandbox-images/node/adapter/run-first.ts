// Loaded before every program. Node queues what a pipe will not take at once, so a program that prints in a loop would
// run out of memory before it reached the output limit, and one that calls process.exit() would lose its last lines.

for (const name of ["stdout", "stderr"]) {
  const property = Object.getOwnPropertyDescriptor(process, name);

  // Opening a stream takes time, so it is still left until it is used.
  const get = (): unknown => {
    const stream: object = property?.get?.call(process);

    Reflect.get(stream, "_handle")?.setBlocking?.(true);
    Object.defineProperty(process, name, { ...property });
    return stream;
  };

  Object.defineProperty(process, name, { ...property, get });
}
