package io.millrace.contract;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The picture of the packages in docs/design.md. */
class ArchitectureTest {
    private static final String API = "io.millrace";
    private static final String INTERNAL = "io.millrace.internal..";
    private static final String ENGINE = "io.millrace.internal.engine..";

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
    @ValueSource(strings = {"queue", "timer", "sizing"})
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
        classes()
                .that()
                .resideInAPackage(rules)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(rules, API, "java..", "org.jspecify..")
                .check(core);
        noClasses()
                .that()
                .resideInAPackage(rules)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(TaskPool.class)
                .orShould()
                .callMethod(System.class, "nanoTime")
                .check(core);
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
                .resideInAnyPackage(API, ENGINE)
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
