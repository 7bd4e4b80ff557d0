import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

/** The Chromium on the PATH, or the one that CHROMIUM names, with `home` as its home folder. */
export function launchChromium(home) {
  const { CHROMIUM, PATH } = process.env;
  const found =
    CHROMIUM ??
    PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync);
  if (!found) throw new Error('There is no chromium on the PATH. Install it, or name a browser in CHROMIUM.');
  return chromium.launch({
    executablePath: found,
    env: { PATH: '/usr/bin:/bin', HOME: home },
    args: ['--disable-gpu', '--disable-quic'],
  });
}
