package dev.freshet.cli;

import dev.freshet.api.DefinitionException;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.files.FileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code freshet} command. It exits with 0 on success, 2 for wrong usage, and 1 otherwise. */
@Command(
        name = "freshet",
        description = "Real-time ML features and scoring on Kafka.",
        synopsisSubcommandLabel = "COMMAND",
        versionProvider = BuildVersion.class,
        subcommands = {
            DemoCommand.class,
            InitCommand.class,
            ServeCommand.class,
            BrokerCommand.class,
            LoadCommand.class,
            CheckCommand.class,
            GetCommand.class,
            ScoresCommand.class,
            DecisionsCommand.class,
            PublishedCommand.class,
            TrainingSetCommand.class,
            TrainingPipeCommand.class,
            AuditCommand.class,
            ModelCommand.class,
            PolicyCommand.class,
            ListCommand.class,
            LabelsCommand.class,
            QualityCommand.class,
            BacktestCommand.class,
            DriftCommand.class,
            TopicsCommand.class,
            PlanCommand.class,
            CutOverCommand.class,
            ResetCommand.class,
            EraseCommand.class,
            DescribeCommand.class,
            StatusCommand.class,
            DeadLettersCommand.class,
            ReplayCommand.class
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    boolean version;

    @Option(
            names = Settings.FILE_OPTION,
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            description =
                    "Settings, as lines of OPTION = VALUE. FRESHET_OPTION in the environment wins, and a flag over both.")
    @Nullable
    Path config;

    @Option(
            names = "--log",
            paramLabel = "LEVEL",
            scope = ScopeType.INHERIT,
            description = "error, warn, info or debug, for the libraries too.")
    Logs.@Nullable Level level;

    @Option(names = "--log-format", paramLabel = "text|json", scope = ScopeType.INHERIT, description = "Default: text.")
    Logs.@Nullable Form form;

    private Main() {}

    public static void main(String[] arguments) {
        OutOfMemory.endsTheProcess();
        // Libraries and users' functions must not see the machine's rules of case, or its spelling of numbers.
        Locale.setDefault(Locale.ROOT);
        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();
        // A key such as @alice is a key, not a file of more arguments.
        Main main = new Main();
        CommandLine command = new CommandLine(main).setExpandAtFiles(false).setCaseInsensitiveEnumValuesAllowed(true);
        command.setParameterExceptionHandler((wrong, given) -> reportUsage(wrong));
        command.setExecutionExceptionHandler((failure, failed, parsed) -> report(failure));
        command.setExecutionStrategy(parsed -> {
            Logs.configure(main.level, main.form);
            // Kafka looks for login modules, callback handlers and providers there, and new threads inherit it.
            Thread.currentThread().setContextClassLoader(Pipelines.loaderOf(classpathOf(parsed)));
            return new CommandLine.RunLast().execute(parsed);
        });
        try {
            requireDecoded(arguments);
            System.exit(command.execute(Settings.complete(command, List.of(arguments))));
        } catch (CommandException wrong) {
            report(wrong);
            System.exit(CommandLine.ExitCode.USAGE);
        }
    }

    private static List<Path> classpathOf(ParseResult parsed) {
        return parsed.hasSubcommand()
                ? classpathOf(parsed.subcommand())
                : parsed.matchedOptionValue("--classpath", List.of());
    }

    /** The JVM has decoded them by the locale, and a key that lost a letter would be another key. */
    private static void requireDecoded(String[] arguments) {
        for (String argument : arguments) {
            if (argument.indexOf('\uFFFD') >= 0) {
                throw new CommandException("the argument " + Messages.quote(argument)
                        + " has characters that this locale lacks; set LC_ALL to a locale with UTF-8, such as C.UTF-8");
            }
        }
    }

    private static int reportUsage(ParameterException wrong) {
        CommandLine command = wrong.getCommandLine();
        System.err.println("freshet: " + Messages.printable(String.valueOf(wrong.getMessage())));
        if (command.getParent() == null) {
            command.usage(System.err);
        } else {
            CommandLine.UnmatchedArgumentException.printSuggestions(wrong, System.err);
            System.err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return CommandLine.ExitCode.USAGE;
    }

    private static int report(Exception failure) {
        if (failure instanceof CommandException
                || failure instanceof StartupException
                || failure instanceof DefinitionException
                || failure instanceof RequestException
                || failure instanceof FileException
                || failure instanceof Server.UnavailableException) {
            Logs.fail(Messages.printable(String.valueOf(failure.getMessage())));
        } else if (failure instanceof KafkaException) {
            Logs.fail("Kafka failed: " + Messages.printable(Messages.rootCause(failure)));
        } else {
            LoggerFactory.getLogger(Main.class).error("An unexpected failure", failure);
        }
        return CommandLine.ExitCode.SOFTWARE;
    }
}
