package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;

import io.millrace.TaskRejectedException;
import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.stress.ModelChecked;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.Test;

/** Submit against the stop of a scope: a task is refused, run or handed back, and the scope ends. */
@ModelChecked
class ScopeModelTest {
    /** With no worker to take the task, the search is spent on the submitter and the stop. */
    @Test
    void aTaskThatCannotStartIsRefusedOrHandedBack() {
        explore(100, () -> {
            ModelPool model = new ModelPool(b -> b.threads(1));
            model.pool.pause();
            expect("runs", 0, submitAgainstAStop(model));
        });
    }

    @Test
    void aTaskThatCanStartIsRefusedRunOrHandedBack() {
        explore(60, () -> submitAgainstAStop(new ModelPool(b -> b.threads(1))));
    }

    private static int submitAgainstAStop(ModelPool model) {
        ExecutorService scope = model.pool.unowned();
        Probe task = new Probe();
        int[] refused = {0};
        List<Runnable> handedBack = new ArrayList<>();

        race(
                () -> {
                    try {
                        scope.execute(task);
                    } catch (TaskRejectedException refusal) {
                        refused[0]++;
                    }
                },
                () -> handedBack.addAll(scope.shutdownNow()));

        model.finish();
        expect("refusals, runs and hand-backs", 1, refused[0] + task.runs() + handedBack.size());
        require(scope.isTerminated(), "the scope has ended");
        return task.runs();
    }
}
