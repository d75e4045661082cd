package io.millrace.bench.rows;

import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RecursiveTask;

/** Fibonacci numbers by forking one half and computing the other, with no cut-off. */
final class Fibonacci extends PoolWorkload<ExecutorService> {
    private final int argument;
    private final boolean withGet;

    /** With {@code withGet}, Millrace's tasks wait in {@code get} rather than in {@code join}. */
    Fibonacci(ExecutorService pool, int argument, boolean withGet) {
        super(pool);
        this.withGet = withGet;
        this.argument = argument;
    }

    static int forks(int argument) {
        return iterate(argument + 1) - 1;
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        Callable<Integer> root = pool instanceof TaskPool millrace ? part(millrace) : new Recursive(argument)::compute;
        Waits.check(RoundTrip.handOver(pool, root).get() == iterate(argument), "wrong Fibonacci number");
    }

    private Callable<Integer> part(TaskPool millrace) {
        return withGet ? new GettingPart(millrace, argument) : new Part(millrace, argument);
    }

    private static int iterate(int argument) {
        int current = 0;
        int next = 1;
        for (int i = 0; i < argument; i++) {
            int sum = current + next;
            current = next;
            next = sum;
        }
        return current;
    }

    private record Part(TaskPool pool, int n) implements Callable<Integer> {
        @Override
        public Integer call() {
            if (n < 2) {
                return n;
            }
            TaskFuture<Integer> half = pool.fork(new Part(pool, n - 1));
            return new Part(pool, n - 2).call() + half.join();
        }
    }

    private record GettingPart(TaskPool pool, int n) implements Callable<Integer> {
        @Override
        public Integer call() throws InterruptedException, ExecutionException {
            if (n < 2) {
                return n;
            }
            Future<Integer> half = pool.fork(new GettingPart(pool, n - 1));
            return new GettingPart(pool, n - 2).call() + half.get();
        }
    }

    private static final class Recursive extends RecursiveTask<Integer> {
        private static final long serialVersionUID = 1;

        private final int n;

        Recursive(int n) {
            this.n = n;
        }

        @Override
        protected Integer compute() {
            if (n < 2) {
                return n;
            }
            Recursive half = new Recursive(n - 1);
            half.fork();
            return new Recursive(n - 2).compute() + half.join();
        }
    }
}
