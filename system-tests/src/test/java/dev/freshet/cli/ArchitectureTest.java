package dev.freshet.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.freshet.api.Source;
import dev.freshet.engine.online.LocalStages;
import dev.freshet.store.value.Internal;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arrows between modules, and the line between the public API and the rest. */
class ArchitectureTest {
    private static final JavaClasses ALL = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("dev.freshet");
    private static final List<String> PUBLIC = Stream.of("api", "client", "testkit", "embedded", "broker")
            .map("dev.freshet."::concat)
            .toList();

    /** Each line may name only lines above it. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    store      | store
    error      | error store
    definition | definition error store
    api        | api definition error store
    decoding   | decoding definition error store
    planner    | planner api decoding definition error store
    formats    | formats planner decoding definition error store
    files      | files planner decoding definition error store
    engine     | engine planner decoding definition error store
    scoring    | scoring engine planner definition error store
                policy     | policy engine planner decoding definition error store
            kafka      | kafka engine planner decoding definition error store
    nearest    | nearest engine planner decoding definition error store
    offline    | offline files kafka policy engine planner decoding definition error store
    serving    | serving v1 offline files kafka nearest policy scoring engine formats planner decoding api definition error store
    testkit    | testkit kafka nearest scoring engine formats planner decoding api definition error store
    client     | client v1
    embedded   | embedded client serving kafka formats api error
    broker     | broker
    examples   | examples api
    """)
    void aModuleUsesOnlyThoseAboveIt(String module, String allowed) {
        noClasses()
                .that()
                .resideInAnyPackage(packagesOf(module))
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAPackage("dev.freshet..")
                        .and(JavaClass.Predicates.resideOutsideOfPackages(packagesOf(allowed))))
                .check(ALL);
    }

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.freshet.(**)").should().beFreeOfCycles().check(ALL);
    }

    @Test
    void theCoreNeedsNoKafka() {
        noClasses()
                .that()
                .resideInAnyPackage(packagesOf(
                        "store error definition api decoding planner formats files engine scoring policy nearest"))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.kafka..", "org.rocksdb..")
                .check(ALL.that(JavaClass.Predicates.equivalentTo(Source.class).negate()));
        assertThat(Source.class.getDeclaredMethods())
                .filteredOn(method -> method.toGenericString().contains("org.apache.kafka"))
                .extracting(Method::getName)
                .containsExactly("fedBy");
    }

    /** Otherwise a seed of the simulator would not replay. */
    @Test
    void theEngineHasNoClockThreadOrRandomNumbersOfItsOwn() {
        noClasses()
                .that()
                .resideInAnyPackage(packagesOf("store planner engine"))
                // It only makes callers of reads wait.
                .and()
                .doNotBelongToAnyOf(LocalStages.class)
                .should()
                .callCodeUnitWhere(
                        DescribedPredicate.describe(
                                "is a clock, a thread or a random generator",
                                call -> call.getTarget()
                                        .getFullName()
                                        .matches(
                                                "java\\.(lang\\.(System\\.(currentTimeMillis|nanoTime)|Thread\\.(<init>|sleep)|Math\\.random)|time\\.\\w+\\.(now|system\\w*)|.*(Random|Executor).*)\\(.*")))
                .check(ALL);
    }

    private static String[] packagesOf(String names) {
        return Stream.of(names.split(" "))
                .map(name -> "dev.freshet." + name + "..")
                .toArray(String[]::new);
    }

    @Test
    void theClientNeedsOnlyGrpc() {
        classes()
                .that()
                .resideInAPackage("dev.freshet.client")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("", "java..", "dev.freshet..", "io.grpc..", "com.google..", "org.jspecify..")
                .check(ALL);
    }

    @Test
    void everyOtherPackageIsMarkedInternal() {
        assertThat(ALL.stream()
                        .filter(type -> !type.getPackage().isAnnotatedWith(Internal.class))
                        .map(JavaClass::getPackageName)
                        .distinct()
                        .filter(name -> !name.matches(".*\\.(examples.*|v1|proto)")))
                .containsExactlyInAnyOrderElementsOf(PUBLIC);
    }

    /** A line may be added to the file, and never changed or removed. */
    @Test
    void thePublicApiIsTheListedOneAndShowsNothingInternal() throws IOException {
        List<String> signatures = ALL.stream()
                .filter(type -> PUBLIC.contains(type.getPackageName()))
                .<Class<?>>map(JavaClass::reflect)
                .filter(type -> Modifier.isPublic(type.getModifiers()))
                .flatMap(type -> Stream.of(
                                Stream.of(type.toGenericString()),
                                Stream.of(type.getConstructors()).map(member -> member.toGenericString()),
                                Stream.of(type.getFields())
                                        .filter(field -> field.getDeclaringClass() == type)
                                        .map(field -> field.toGenericString()),
                                Stream.of(type.getDeclaredMethods())
                                        .filter(method -> Modifier.isPublic(method.getModifiers())
                                                && !method.isSynthetic()
                                                && !method.getName().matches("equals|hashCode|toString"))
                                        .map(method -> method.toGenericString()))
                        .flatMap(lines -> lines))
                .map(line -> line.replaceAll(
                        "^public |\\b(final|sealed|non-sealed) |java\\.[a-z.]+\\.|dev\\.freshet\\.", ""))
                .sorted()
                .toList();
        Files.write(Path.of("target/public-api.txt"), signatures);

        assertThat(signatures)
                .noneMatch(
                        line -> line.matches(
                                ".*\\b(store|error|definition|decoding|planner|formats|files|engine|scoring|policy|nearest|kafka(?!\\.(streams|clients|common))|offline|serving)\\..*"));
        assertThat(signatures)
                .as("target/public-api.txt")
                .containsExactlyInAnyOrderElementsOf(Files.readAllLines(Path.of("src/test/fixtures/public-api.txt")));
    }
}
