package io.millrace.internal.limit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The tenants' turns, against a model made of lists. */
class TenantQueuesTest {
    private record Task(int tenant, int priority, TenantQueues.Node node) {}

    private static final class Model {
        final List<Task> waiting = new ArrayList<>();
        final List<Integer> running = new ArrayList<>();
        final List<List<Integer>> turns = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
        int limit = TenantQueues.NO_LIMIT;

        int room(int tenant) {
            return Math.max(0, limit - Collections.frequency(running, tenant));
        }

        /** A tenant that has just become able to start a task joins at the back. */
        void update(int tenant) {
            for (int priority = 0; priority < 3; priority++) {
                if (room(tenant) == 0 || oldest(tenant, priority) == null) {
                    turns.get(priority).remove((Object) tenant);
                } else if (!turns.get(priority).contains(tenant)) {
                    turns.get(priority).add(tenant);
                }
            }
        }

        Task oldest(int tenant, int priority) {
            return waiting.stream()
                    .filter(task -> task.tenant() == tenant && task.priority() == priority)
                    .findFirst()
                    .orElse(null);
        }
    }

    @Test
    void tenantsTakeOneTurnEachWithinTheirLimitAndAreForgottenWhenIdle() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            TenantQueues queues = new TenantQueues();
            Model model = new Model();
            model.limit = seed % 2 == 0 ? model.limit : 1 + random.nextInt(3);
            queues.setLimit(model.limit);
            for (int step = 0; step < 250; step++) {
                step(queues, model, random);
                check(queues, model, seed);
            }
        }
    }

    private static void step(TenantQueues queues, Model model, Random random) {
        int priority = random.nextInt(3);
        int choice = random.nextInt(11);
        int tenant;
        if (choice == 10 && random.nextInt(3) == 0) {
            model.limit = random.nextInt(4) == 0 ? TenantQueues.NO_LIMIT : 1 + random.nextInt(3);
            // Tenants that a higher limit frees may join in any order.
            queues.tenants()
                    .filter(each -> each.id != null)
                    .forEach(each -> model.update((Integer) requireNonNull(each.id)));
            queues.setLimit(model.limit);
            return;
        } else if (choice == 10) {
            tenant = random.nextInt(6);
            queues.started(queues.tenant(tenant)); // Out of turn, as on a loan, and so perhaps past its limit.
            model.running.add(tenant);
        } else if (choice < 3) {
            tenant = random.nextInt(6);
            Task task = new Task(tenant, priority, new TenantQueues.Node());
            queues.add(queues.tenant(tenant), priority, task.node());
            model.waiting.add(task);
        } else if (choice < 7 && !model.turns.get(priority).isEmpty()) {
            tenant = model.turns.get(priority).remove(0);
            Task task = model.oldest(tenant, priority);
            assertThat(queues.startNext(priority)).isSameAs(task.node());
            model.waiting.remove(task);
            model.running.add(tenant);
        } else if (choice < 9 && !model.running.isEmpty()) {
            tenant = model.running.remove(random.nextInt(model.running.size()));
            queues.ended(queues.tenant(tenant));
        } else if (!model.waiting.isEmpty()) {
            Task task = model.waiting.remove(random.nextInt(model.waiting.size()));
            tenant = task.tenant();
            queues.remove(task.node());
        } else {
            return;
        }
        model.update(tenant);
    }

    private static void check(TenantQueues queues, Model model, int seed) {
        for (int priority = 0; priority < 3; priority++) {
            TenantQueues.Tenant next = queues.next(priority);
            assertThat(next == null ? null : next.id)
                    .as("seed %d", seed)
                    .isEqualTo(model.turns.get(priority).stream().findFirst().orElse(null));
        }
        assertThat(queues.size()).isEqualTo(model.waiting.size());
        assertThat((long) queues.countTenants())
                .isEqualTo(Stream.concat(model.waiting.stream().map(Task::tenant), model.running.stream())
                        .distinct()
                        .count());
        assertThat(queues.countStartable())
                .isEqualTo(IntStream.range(0, 6)
                        .mapToLong(tenant -> Math.min(
                                model.room(tenant),
                                model.waiting.stream()
                                        .filter(task -> task.tenant() == tenant)
                                        .count()))
                        .sum());
    }
}
