package io.millrace.bench.rows;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.util.stream.IntStream;

/** Bursts of empty tasks through a group that runs one task a core. Each task is the next tenant's. */
final class TenantFeed extends PoolWorkload<TaskPool> {
    private final Burst burst = new Burst(0);
    private final TaskGroup group;
    private final Object[] tenants;
    private final int tasks;
    private int next;

    TenantFeed(Contender contender, int tenantCount, int tasks) {
        super(Pools.millrace(contender).build());
        this.group = Bulkheads.oneTaskACore(pool);
        this.tenants = IntStream.range(0, tenantCount).boxed().toArray();
        this.tasks = tasks;
    }

    @Override
    public void round(int caller) throws InterruptedException {
        burst.tally.expect(tasks, 1);
        int tenant = next;
        for (int left = tasks; left > 0; left--) {
            group.withTenant(tenants[tenant]).execute(left > 1 ? burst.task : burst.marker);
            tenant = tenant + 1 < tenants.length ? tenant + 1 : 0;
        }
        next = tenant;
        burst.tally.await();
    }
}
