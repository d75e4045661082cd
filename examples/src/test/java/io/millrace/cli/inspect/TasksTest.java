package io.millrace.cli.inspect;

import static io.millrace.cli.inspect.AttachTest.run;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import io.millrace.TaskPool;
import io.millrace.cli.inspect.AttachTest.Result;
import io.millrace.cli.inspect.TasksCommand.Listing;
import io.millrace.examples.ChildJvm;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** {@code tasks} and {@code cancel} against a real JVM. */
class TasksTest {
    /** Two pools of one awkward name. The second has a hung task, one behind it, and a timer. */
    static final class Hung {
        public static void main(String[] args) throws IOException {
            TaskPool idle = TaskPool.builder("jobs, *").build();
            TaskPool pool = TaskPool.builder("jobs, *").threads(1).build();
            var unused =
                    pool.withName("nightly").scheduleAtFixedRate(() -> {}, Duration.ofHours(1), Duration.ofHours(1));
            var unusedToo = pool.withName("export\u001b[2J").submit(() -> {
                pool.withName("next").execute(() -> System.out.println("next ran"));
                System.out.println("hung");
                new CountDownLatch(1).await();
                return null;
            });
            System.in.transferTo(OutputStream.nullOutputStream());
            idle.close();
            pool.shutdownNow();
        }
    }

    /** A task that has long waited for a monitor, which the main thread holds. */
    static final class Deaf {
        public static void main(String[] args) throws IOException, InterruptedException {
            try (TaskPool pool = TaskPool.builder("jobs")
                    .slowTaskThreshold(Duration.ofSeconds(2))
                    .build()) {
                synchronized (Deaf.class) {
                    var unused = pool.submit(Deaf::enter);
                    while (pool.diagnose().isHealthy()) {
                        Thread.sleep(100);
                    }
                    System.out.println("hung");
                    System.in.transferTo(OutputStream.nullOutputStream());
                }
            }
        }

        private static synchronized void enter() {}
    }

    @Test
    void cancelSaysSoIfTheTaskKeepsItsThread() throws IOException {
        Process process = new ProcessBuilder(ChildJvm.java(List.of(), Deaf.class)).start();
        try (ChildJvm service = new ChildJvm(process, 0)) {
            assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("hung");
            Listing listing =
                    new Gson().fromJson(run("tasks", service.pid(), "--json").out(), Listing.class);
            String id = String.valueOf(listing.pools().get(0).tasks().get(0).id());

            Result result = run("cancel", service.pid(), id);
            assertThat(result.out()).contains("Cancelled task", "still runs on 'jobs-worker-1'");
            assertThat(result.status()).isZero();
        }
    }

    @Test
    void aHungTaskIsFoundAndEnded() throws IOException {
        Process process = new ProcessBuilder(ChildJvm.java(List.of(), Hung.class)).start();
        try (ChildJvm service = new ChildJvm(process, 0)) {
            assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("hung");
            String pid = service.pid();
            assertThat(run("tasks", pid).out())
                    .contains("Pool 'jobs, *' has no task.", "Pool 'jobs, *#2'")
                    .containsPattern("export\\\\u001b\\[2J +\\d+ +running +for ")
                    .containsPattern("next +\\d+ +waiting +for ")
                    .containsPattern("nightly +\\d+ +scheduled +in .*, every 3600s")
                    .doesNotContain("\u001b");
            Listing listing = new Gson()
                    .fromJson(run("tasks", pid, "--pool", "jobs, *#2", "--json").out(), Listing.class);
            String id = String.valueOf(listing.pools().get(0).tasks().get(0).id());

            assertThat(run("cancel", pid, id).err()).contains("several pools. Choose one with --pool");
            assertThat(run("cancel", pid, "export").err()).contains("is not a task's id");
            assertThat(run("cancel", pid, id, "--pool", "jobs, *#2").status()).isZero();
            assertThat(process.inputReader(UTF_8).readLine()).isEqualTo("next ran");

            Result again = run("cancel", pid, id, "--pool", "jobs, *#2");
            assertThat(again.status()).isEqualTo(1);
            assertThat(again.err()).contains("has ended");
        }
    }
}
