import { loadClientConnectConfig } from '@temporalio/envconfig';

/** TLS, the API key and the namespace, from the variables and the file that Temporal's own clients read. */
export function settingsFor(address: string) {
  const { connectionOptions, namespace = 'default' } = loadClientConnectConfig();
  return { namespace, options: { ...connectionOptions, address } };
}
