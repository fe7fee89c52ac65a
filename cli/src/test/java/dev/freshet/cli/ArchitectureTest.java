package dev.freshet.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.freshet.store.value.Internal;
import java.io.IOException;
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
            .importPackages("dev.freshet");
    private static final List<String> PUBLIC = Stream.of("api", "client", "testkit", "embedded", "broker")
            .map("dev.freshet."::concat)
            .toList();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    store    | store
    api      | api pipeline store
    pipeline | api pipeline store
    scoring  | scoring api pipeline store
    formats  | formats pipeline store
    offline  | offline pipeline store
    serving  | serving scoring formats api pipeline store v1
    testkit  | testkit scoring formats api pipeline store
    embedded | embedded client serving formats api pipeline
    client   | client v1
    broker   | broker
    examples | examples api
    """)
    void aModuleUsesOnlyThoseBelowIt(String module, String allowed) {
        List<String> packages = Stream.of(allowed.split(" "))
                .map(name -> "dev.freshet." + name + "..")
                .toList();
        noClasses()
                .that()
                .resideInAPackage("dev.freshet." + module + "..")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAPackage("dev.freshet..")
                        .and(JavaClass.Predicates.resideOutsideOfPackages(packages.toArray(String[]::new))))
                .check(ALL);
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
                .noneMatch(line -> line.matches(".*\\b(pipeline|store|serving|scoring|formats|offline)\\..*"));
        assertThat(signatures)
                .as("target/public-api.txt")
                .containsExactlyInAnyOrderElementsOf(Files.readAllLines(Path.of("src/test/fixtures/public-api.txt")));
    }
}
