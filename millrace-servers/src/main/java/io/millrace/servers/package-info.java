/**
 * Runs a server's requests on a pool: {@link io.millrace.servers.TomcatAdapter},
 * {@link io.millrace.servers.JettyAdapter} and {@link io.millrace.servers.GrpcAdapter}. Each needs only its own host on
 * the class path, and all keep the same rules, whatever the pool's {@link io.millrace.Overflow} policy:
 *
 * <ul>
 *   <li>An I/O thread never waits for room, and never runs one of the pool's tasks.
 *   <li>A new request that finds the pool full or shut down is answered at once with 503 or
 *       {@code RESOURCE_EXHAUSTED}. So is one that has waited too long, if the pool
 *       {@linkplain io.millrace.PoolBuilder#shedding sheds}.
 *   <li>Work that continues an admitted request is never refused.
 * </ul>
 *
 * <p>An adapter never shuts its pool down. Stop the server first, then close the pool.
 */
@NullMarked
package io.millrace.servers;

import org.jspecify.annotations.NullMarked;
