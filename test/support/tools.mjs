import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Links Node and the named tools into `bin` one by one, so that an agent program installed beside them stays out of reach. */
export function linkTools(bin, names) {
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const tool of names) {
    const found = process.env.PATH.split(delimiter)
      .map((folder) => join(folder, tool))
      .find(existsSync);
    if (found) symlinkSync(realpathSync(found), join(bin, tool));
  }
}
