package dev.freshet.cli;

import dev.freshet.serving.guard.Protection;
import dev.freshet.serving.guard.Tls;
import dev.freshet.serving.guard.Tokens;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options of {@code serve} that say who may call it, and how much. */
final class ProtectionOptions {
    @Option(
            names = "--tokens-file",
            paramLabel = "FILE",
            description = "Lines of rights and a bearer token, such as 'read,write TOKEN' (default: FRESHET_TOKENS).")
    @Nullable
    Path tokensFile;

    @Option(names = "--allow-anonymous", description = "Without tokens, listen beyond loopback all the same.")
    boolean anonymous;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "The certificate chain for both APIs, in PEM.")
    @Nullable
    Path certificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "Its key, in PEM and PKCS #8.")
    @Nullable
    Path key;

    @Option(
            names = "--tls-ca",
            paramLabel = "FILE",
            description = "The certificates to trust in other instances (default: its own chain).")
    @Nullable
    Path authorities;

    @Option(
            names = "--max-calls",
            paramLabel = "N",
            description = "In flight on each API, past which it says to try again (default: ${DEFAULT-VALUE}).")
    int mostCalls = Protection.USUAL_CALLS;

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    CommandSpec command;

    Protection toProtection() {
        String tokens = Settings.secret(tokensFile, Settings.TOKENS_SECRET);
        String wrong = (certificate == null) != (key == null) || (certificate == null && authorities != null)
                ? "TLS needs both --tls-cert and --tls-key"
                : mostCalls < 1 || mostCalls > 10_000
                        ? "--max-calls must be from 1 to 10000"
                        : anonymous && tokens != null ? "give tokens or --allow-anonymous, not both" : null;
        if (wrong != null) {
            throw new ParameterException(command.commandLine(), wrong);
        }
        return new Protection(
                tokens == null
                        ? Tokens.NONE
                        : Tokens.parse(tokens, tokensFile == null ? Settings.TOKENS_SECRET : tokensFile.toString()),
                certificate == null || key == null ? null : new Tls(certificate, key, authorities),
                anonymous,
                mostCalls);
    }
}
