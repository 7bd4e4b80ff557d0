import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MiddlewareHandler } from 'hono';
import { homeFolder } from '../engine/project/home.ts';
import { writeWhole } from '../system/files.ts';

/** With any port, so that it works through a forwarded one. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

/** It is kept, so that an open page and its links outlast a restart. */
export function tokenOfUser(): string {
  const file = join(homeFolder(), 'ui-token');
  mkdirSync(homeFolder(), { recursive: true, mode: 0o700 });
  if (!existsSync(file) || readFileSync(file).length === 0)
    writeWhole(file, randomBytes(24).toString('base64url'), 0o600);
  return readFileSync(file, 'utf8');
}

/** Another site may give its own name this machine's address, or send requests from its own pages. */
export const ownPagesOnly: MiddlewareHandler = async (context, next) => {
  const { host = '', origin = `http://${host}` } = context.req.header();
  if (LOOPBACK.test(host) && origin === `http://${host}`) return next();
  return context.json(
    {
      error:
        'The dashboard answers only its own pages, under a name of this machine. Open the address that `slipway ui` prints.',
    },
    403,
  );
};

export function requireToken(token: string): MiddlewareHandler {
  const hash = (text: string) => createHash('sha256').update(text).digest();
  return async (context, next) => {
    // A browser's event stream cannot send a header.
    const given = context.req.header('authorization')?.replace(/^Bearer /i, '') ?? context.req.query('token') ?? '';
    if (timingSafeEqual(hash(given), hash(token))) return next();
    return context.json({ error: 'This needs the token. Open the address that `slipway ui` prints.' }, 401);
  };
}
