package io.millrace.graph;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.millrace.Overflow;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Building graphs, their results and their failures. */
class TaskGraphTest {
    private static final int MILLION = 1_000_000;

    @RegisterExtension
    final Pools pools = new Pools();

    private final GraphBuilder steps = TaskGraph.builder("checkout");

    @Test
    void eachKindOfNodeIsGivenItsDependenciesResults() {
        Input<String> word = steps.input("word");
        Node<Integer> two = steps.add("two", () -> 2);
        Node<Integer> length = steps.add("length", word, String::length);
        Node<String> repeated = steps.add("repeated", word, two, String::repeat);
        Node<Integer> square = steps.add("square", length, length, (a, b) -> a * b);
        Node<String> list = steps.gather("list", List.of(square, two, square), Object::toString);
        Node<String> all =
                steps.add("all", List.of(repeated, list), results -> results.get(repeated) + results.get(list));
        Node<Object> nothing = steps.add("nothing", all, text -> null);

        Results results = result(steps.build().with(word, "abc").run(pools.create()));
        assertThat(results.get(all)).isEqualTo("abcabc[9, 2, 9]");
        assertThat(results.get(word)).isEqualTo("abc");
        assertThat(results.get(nothing)).isNull();
    }

    @Test
    void aGraphRunsManyTimesAtOnceWithDifferentInputs() {
        Input<Integer> x = steps.input("x");
        Node<Integer> sum =
                steps.add("sum", steps.add("double", x, v -> 2 * v), steps.add("triple", x, v -> 3 * v), Integer::sum);
        PreparedRun withDefault = steps.build().with(x, -1);
        TaskPool pool = pools.create();

        pools.race(3, thread -> {
            List<GraphRun> runs = IntStream.range(0, 2_000)
                    .mapToObj(i -> withDefault.with(x, i).run(pool))
                    .toList();
            for (int i = 0; i < runs.size(); i++) {
                assertThat(result(runs.get(i)).get(sum)).isEqualTo(5 * i);
            }
        });
        assertThat(withDefault.run(pool).join().get(sum)).isEqualTo(-5);
    }

    @Test
    void aGraphWithNothingToRunSucceeds() {
        TaskPool pool = pools.create();
        assertThat(result(steps.build().run(pool))).isNotNull();

        Input<String> only = steps.input("only");
        assertThat(result(steps.build().with(only, null).run(pool)).get(only)).isNull();
    }

    @Test
    void aMissingInputIsNamedAndNothingRuns() {
        steps.input("customer");
        steps.add("independent", () -> 1);
        TaskPool pool = pools.create();

        assertThatIllegalStateException()
                .isThrownBy(() -> steps.build().run(pool))
                .withMessageContaining("'customer'");
        assertThat(pool.stats().accepted()).isZero();
    }

    @Test
    void aNodeOfAnotherGraphIsRefusedEverywhere() {
        Input<Integer> foreign = TaskGraph.builder("other").input("foreign");
        Node<Integer> own = steps.add("own", () -> 1);
        TaskGraph graph = steps.build();
        Node<Integer> late = steps.add("added after build()", () -> 2);
        GraphRun run = graph.run(pools.create());

        assertThatIllegalArgumentException()
                .isThrownBy(() -> steps.add("n", foreign, v -> v))
                .withMessage("Node 'foreign' is not in graph 'checkout'");
        assertThatIllegalArgumentException().isThrownBy(() -> steps.gather("n", List.of(own, foreign), v -> v));
        assertThatIllegalArgumentException().isThrownBy(() -> graph.with(foreign, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> run.stateOf(foreign));
        assertThatIllegalArgumentException().isThrownBy(() -> result(run).get(late));
        assertThat(graph.toMermaid()).contains("own").doesNotContain("added after");
    }

    @Test
    void badArgumentsAreRefusedAtOnce() {
        assertThatIllegalArgumentException().isThrownBy(() -> TaskGraph.builder(" "));
        assertThatIllegalArgumentException().isThrownBy(() -> steps.add("", () -> 1));
        assertThatNullPointerException().isThrownBy(() -> steps.add("n", null));
        assertThat(steps.build()).hasToString("TaskGraph['checkout', 0 nodes]");
        assertThatIllegalArgumentException().isThrownBy(() -> steps.options(steps.input("in"), view -> view));
    }

    @Test
    void aNodeCannotReadAResultThatItDoesNotDependOn() {
        Node<Integer> first = steps.add("first", () -> 1);
        steps.add("nosy", List.of(steps.add("second", first, v -> v)), results -> results.get(first));

        assertThat(failure(steps.build().run(pools.create())))
                .cause()
                .hasMessage("Node 'first' is not a dependency of 'nosy'");
    }

    @Test
    void aFailureCancelsItsDependentsNamesTheNodeAndSparesTheRest() {
        IOException thrown = new IOException("no route");
        Gate gate = pools.gate();
        Node<Integer> broken = steps.add("price", () -> {
            throw thrown;
        });
        Node<Integer> slow = steps.add("slow", () -> {
            gate.run();
            return 7;
        });
        Node<Integer> child = steps.add("child", broken, slow, Integer::sum);
        Node<Integer> grandchild = steps.add("grandchild", child, v -> v);
        Node<Integer> spared = steps.add("spared", slow, v -> v + 1);
        GraphRun run = steps.build().run(pools.create(b -> b.threads(2)));
        gate.awaitArrivals(1);
        until("the child is cancelled", () -> run.stateOf(child) == NodeState.CANCELLED);
        assertThat(run.isDone()).isFalse();
        assertThat(run.stateOf(slow)).isEqualTo(NodeState.RUNNING);
        assertThat(run.stateOf(spared)).isEqualTo(NodeState.WAITING);
        gate.open();

        assertThat(failure(run)).isInstanceOfSatisfying(NodeFailedException.class, e -> {
            assertThat(e).hasMessage("Node 'price' of graph 'checkout' failed: java.io.IOException: no route");
            assertThat(e.getCause()).isSameAs(thrown);
            assertThat(e.nodeName()).isEqualTo("price");
        });
        assertThat(run.stateOf(broken)).isEqualTo(NodeState.FAILED);
        assertThat(run.stateOf(grandchild)).isEqualTo(NodeState.CANCELLED);
        assertThat(run.resultOf(spared)).isEqualTo(8);
        assertThatIllegalStateException()
                .isThrownBy(() -> run.resultOf(broken))
                .havingRootCause()
                .isSameAs(thrown);
    }

    @Test
    void aNodeThatThrowsAnErrorOrACancellationFailsLikeAnyOther() {
        steps.add("error", () -> {
            throw new StackOverflowError();
        });
        for (int i = 0; i < 99; i++) {
            steps.add("cancellation", () -> {
                throw new CancellationException();
            });
        }
        GraphRun run = steps.build().run(pools.create(b -> b.threads(1)));

        assertThat(failure(run)).hasCauseInstanceOf(StackOverflowError.class);
        assertThat(failure(run).getSuppressed()).hasSize(16);
        assertThat(run.failures()).hasSize(100);
        assertThat(run.isCancelled()).isFalse();
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void inRandomGraphsExactlyTheNodesWithNoFailedAncestorRunOnceAndInOrder(Config config) {
        TaskPool pool = pools.create(config);
        for (int seed = 0; seed < 40; seed++) {
            Random random = new Random(seed);
            GraphBuilder builder = TaskGraph.builder("seed " + seed);
            List<Node<Long>> nodes = new ArrayList<>();
            NodeState[] states = new NodeState[1 + random.nextInt(60)];
            long[] sums = new long[states.length];
            int[] runs = new int[states.length];
            for (int i = 0; i < states.length; i++) {
                int id = i;
                int[] parents = i == 0
                        ? new int[0]
                        : random.ints(random.nextInt(4), 0, i).toArray();
                boolean fails = seed % 2 == 0 && random.nextInt(12) == 0;
                nodes.add(builder.gather(
                        "n" + i, Arrays.stream(parents).mapToObj(nodes::get).toList(), values -> {
                            runs[id]++;
                            if (fails) {
                                throw new IOException();
                            }
                            return id
                                    + values.stream().mapToLong(Long::longValue).sum();
                        }));
                sums[i] = i
                        + Arrays.stream(parents)
                                .mapToLong(parent -> sums[parent])
                                .sum();
                boolean starts = Arrays.stream(parents).allMatch(parent -> states[parent] == NodeState.SUCCEEDED);
                states[i] = !starts ? NodeState.CANCELLED : fails ? NodeState.FAILED : NodeState.SUCCEEDED;
            }

            GraphRun run = builder.build().run(pool);
            boolean failed = result(run.future().handle((results, e) -> e != null));
            assertThat(failed).isEqualTo(Arrays.asList(states).contains(NodeState.FAILED));
            assertThat(nodes).map(run::stateOf).containsExactly(states);
            for (int i = 0; i < states.length; i++) {
                assertThat(runs[i]).isEqualTo(states[i] == NodeState.CANCELLED ? 0 : 1);
                if (states[i] == NodeState.SUCCEEDED) {
                    assertThat(run.resultOf(nodes.get(i))).isEqualTo(sums[i]);
                }
            }
        }
    }

    @Test
    void aChainOfAMillionNodesSucceedsFailsAndIsExported() {
        Input<String> text = steps.input("text");
        Node<Integer> last = steps.add("parse", text, Integer::parseInt);
        for (int i = 0; i < MILLION; i++) {
            last = steps.add("n", last, v -> v + 1);
        }
        TaskGraph chain = steps.build();
        TaskPool pool = pools.create();

        assertThat(result(chain.with(text, "0").run(pool)).get(last)).isEqualTo(MILLION);
        GraphRun failed = chain.with(text, "zero").run(pool);
        assertThat(failure(failed)).hasCauseInstanceOf(NumberFormatException.class);
        assertThat(failed.stateOf(last)).isEqualTo(NodeState.CANCELLED);
        assertThat(chain.toMermaid().endsWith("n1000000 --> n1000001\n")).isTrue();
        assertThat(failed.toDot().endsWith("n1000000 -> n1000001\n}\n")).isTrue();
    }

    @Test
    void aFanFarWiderThanTheQueueIsGathered() {
        Node<Integer> source = steps.add("source", () -> 1);
        List<Node<Integer>> fan = Stream.generate(() -> steps.<Integer, Integer>add("n", source, v -> v))
                .limit(200_000)
                .toList();
        Node<Integer> count = steps.gather("count", fan, List::size);
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(4).whenFull(Overflow.reject()));

        assertThat(result(steps.build().run(pool)).get(count)).isEqualTo(200_000);
    }
}
