package io.millrace.contract;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The picture of the packages in docs/design.md. */
class ArchitectureTest {
    private static final String API = "io.millrace";
    private static final String INTERNAL = "io.millrace.internal..";

    /** Each may use those before it, and no other. */
    private static final List<String> LAYERS = List.of(
            "support",
            "events",
            "task",
            "worker",
            "gate",
            "group",
            "admission",
            "time",
            "join",
            "control",
            "inspect",
            "pool");

    private static final List<String> LEAVES =
            List.of("queue", "timer", "sizing", "limit", "loop", "evidence", "diagnosis", "exit");
    private static final int MOST_CLASSES = 25;
    private static final int LARGEST_CYCLE = 20;

    private static JavaClasses core;

    @BeforeAll
    static void importClasses() {
        core = new ClassFileImporter()
                .importUrl(TaskPool.class.getProtectionDomain().getCodeSource().getLocation());
    }

    @AfterAll
    static void release() {
        core = null;
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue", "timer", "sizing", "limit", "loop"})
    void aLeafKnowsNothingOfPoolsOrOfOtherLeaves(String name) {
        String leaf = "io.millrace.internal." + name + "..";
        classes()
                .that()
                .resideInAPackage(leaf)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(leaf, "java..", "org.jspecify..")
                .check(core);
    }

    @Test
    void theRulesOfDiagnosisKnowOnlyTheApisValues() {
        String rules = "io.millrace.internal.diagnosis..";
        String evidence = "io.millrace.internal.evidence..";
        classes()
                .that()
                .resideInAnyPackage(rules, evidence)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(rules, evidence, API, "java..", "org.jspecify..")
                .check(core);
        noClasses()
                .that()
                .resideInAnyPackage(rules, evidence)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(TaskPool.class)
                .orShould()
                .callMethod(System.class, "nanoTime")
                .check(core);
    }

    @Test
    void eachLayerUsesOnlyThoseBeforeIt() {
        for (int i = 0; i < LAYERS.size(); i++) {
            String[] allowed = Stream.concat(
                            Stream.concat(LEAVES.stream(), LAYERS.stream().limit(i + 1))
                                    .map(name -> "io.millrace.internal." + name),
                            Stream.of(API, "java..", "org.jspecify.."))
                    .toArray(String[]::new);
            classes()
                    .that()
                    .resideInAPackage("io.millrace.internal." + LAYERS.get(i))
                    .should()
                    .onlyDependOnClassesThat()
                    .resideInAnyPackage(allowed)
                    .check(core);
        }
    }

    @Test
    void everyPackageIsOnTheMapAndNoCycleCrossesOne() {
        assertThat(internalClasses()
                        .map(type -> type.getPackage().getRelativeName())
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(LAYERS.stream(), LEAVES.stream()).toList());
        slices().matching("io.millrace.internal.(*)..")
                .should()
                .beFreeOfCycles()
                .check(core);
    }

    @Test
    void packagesAreSmall() {
        assertThat(internalClasses().collect(groupingBy(JavaClass::getPackageName, counting())))
                .allSatisfy((name, classes) -> assertThat(classes).as(name).isLessThanOrEqualTo(MOST_CLASSES));
    }

    @Test
    void cyclesOfClassesAreSmall() {
        Map<JavaClass, Set<JavaClass>> uses = new HashMap<>();
        for (JavaClass type : core) {
            type.getDirectDependenciesFromSelf().stream()
                    .map(dependency -> outermost(dependency.getTargetClass().getBaseComponentType()))
                    .filter(target -> target.getPackageName().equals(type.getPackageName()))
                    .forEach(uses.computeIfAbsent(outermost(type), unseen -> new HashSet<>())::add);
        }

        internalClasses()
                .forEach(type -> assertThat(reachedFrom(type, uses).stream()
                                .filter(other -> reachedFrom(other, uses).contains(type))
                                .map(JavaClass::getSimpleName))
                        .hasSizeLessThanOrEqualTo(LARGEST_CYCLE));
    }

    @Test
    void noClassWritesAFieldOfAnotherPackage() {
        assertThat(core.stream()
                        .flatMap(type -> type.getFieldAccessesFromSelf().stream())
                        .filter(access -> access.getAccessType() == JavaFieldAccess.AccessType.SET)
                        .filter(access -> access.getTarget().resolveMember().stream()
                                .anyMatch(field -> !field.getOwner()
                                        .getPackageName()
                                        .equals(access.getOriginOwner().getPackageName())))
                        .map(JavaFieldAccess::getDescription))
                .isEmpty();
    }

    @Test
    void locksStayInTheirPackage() {
        fields().that()
                .haveNameMatching("lock|firing")
                .should()
                .notBePublic()
                .andShould()
                .notBeProtected()
                .check(core);
        // These three are known to every later layer, which could take a lock that is the object itself.
        noMethods()
                .that()
                .areDeclaredInClassesThat()
                .haveNameMatching(".*\\.(RunState|IdleWorkers|Timers)")
                .should()
                .haveModifier(JavaModifier.SYNCHRONIZED)
                .check(core);
    }

    private static Stream<JavaClass> internalClasses() {
        return core.stream()
                .filter(type -> type.getPackageName().startsWith("io.millrace.internal."))
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"));
    }

    private static JavaClass outermost(JavaClass type) {
        return type.getEnclosingClass().map(ArchitectureTest::outermost).orElse(type);
    }

    private static Set<JavaClass> reachedFrom(JavaClass start, Map<JavaClass, Set<JavaClass>> uses) {
        Set<JavaClass> reached = new HashSet<>();
        ArrayDeque<JavaClass> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty()) {
            uses.getOrDefault(open.remove(), Set.of()).stream()
                    .filter(reached::add)
                    .forEach(open::add);
        }
        return reached;
    }

    @Test
    void onlyTheEngineUsesTheLeaves() {
        noClasses()
                .that()
                .resideOutsideOfPackage(INTERNAL)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..internal.queue..", "..internal.timer..", "..internal.sizing..")
                .check(core);
    }

    @Test
    void theOneArrowBackIsTheBuilderMakingTheEngine() {
        noClasses()
                .that()
                .resideOutsideOfPackage(INTERNAL)
                .and()
                .doNotBelongToAnyOf(PoolBuilder.class)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(INTERNAL)
                .check(core);
    }

    @Test
    void neitherTheApiNorTheEngineKnowsOfGraphs() {
        noClasses()
                .that()
                .resideInAnyPackage(API, INTERNAL)
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.millrace.graph..")
                .check(core);
    }

    @Test
    void theCoreNeedsTheJdkAlone() {
        classes()
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.millrace..", "java..", "org.jspecify..")
                .check(core);
    }
}
