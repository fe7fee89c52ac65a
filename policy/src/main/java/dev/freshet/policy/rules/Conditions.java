package dev.freshet.policy.rules;

import com.google.common.collect.ImmutableList;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelIssue;
import dev.cel.common.CelMutableAst;
import dev.cel.common.CelOptions;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.CelSourceLocation;
import dev.cel.common.CelValidationException;
import dev.cel.common.CelValidationResult;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelMutableExpr;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.common.navigation.CelNavigableMutableAst;
import dev.cel.common.types.CelType;
import dev.cel.common.types.SimpleType;
import dev.cel.extensions.CelExtensions;
import dev.cel.extensions.CelStringExtensions;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelStandardFunctions;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.policy.lists.Lists;
import dev.freshet.store.value.ValueType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Checks the conditions of one scorer. They are CEL without its macros, so nothing loops, and a condition's cost is bounded
 * by its length and its event's.
 */
final class Conditions {
    static final String LISTED = "listed";
    static final String MISSING = "missing";
    static final String PIPELINE_RULE = "pipeline_rule";

    private static final int LONGEST = 2000;
    private static final int LARGEST_PATTERN = 1000;
    private static final Pattern UNDECLARED = Pattern.compile("undeclared reference to '([^']*)'.*");
    private static final Pattern MISMATCH =
            Pattern.compile("found no matching overload for '([^']*)' applied to '(.*?)'.*");
    private static final Pattern MIXED = Pattern.compile("\\((int, (list\\()?double|double, (list\\()?int)\\)+");
    private static final CelStringExtensions TEXTS = CelExtensions.strings(
            CelStringExtensions.Function.LOWER_ASCII,
            CelStringExtensions.Function.UPPER_ASCII,
            CelStringExtensions.Function.TRIM);
    private static final List<String> FUNCTIONS = List.of(
            LISTED,
            MISSING,
            PIPELINE_RULE,
            "size",
            "lowerAscii",
            "upperAscii",
            "trim",
            "contains",
            "startsWith",
            "endsWith",
            "matches",
            "int",
            "double",
            "string",
            "timestamp",
            "duration",
            "getHours",
            "getMinutes",
            "getDayOfWeek",
            "getDate",
            "getMonth",
            "getFullYear");

    /** A condition, with the lists that it names. */
    record Checked(Condition condition, Set<String> lists) {}

    private final Variables variables;
    private final Cel cel;

    Conditions(Variables variables) {
        this.variables = variables;
        CelBuilder builder = CelFactory.plannerCelBuilder()
                .setOptions(CelOptions.current()
                        .enableHeterogeneousNumericComparisons(true)
                        .maxRegexProgramSize(LARGEST_PATTERN)
                        .build())
                .addFunctionDeclarations(
                        CelFunctionDecl.newFunctionDeclaration(
                                LISTED,
                                CelOverloadDecl.newGlobalOverload(
                                        "listed_int", SimpleType.BOOL, SimpleType.STRING, SimpleType.INT),
                                CelOverloadDecl.newGlobalOverload(
                                        "listed_string", SimpleType.BOOL, SimpleType.STRING, SimpleType.STRING)),
                        ofName(MISSING),
                        ofName(PIPELINE_RULE))
                .addCompilerLibraries(TEXTS)
                .addRuntimeLibraries(TEXTS)
                // CEL's own gives NaN for 0 / 0, which it takes to be greater than any integer.
                .setStandardFunctions(CelStandardFunctions.newBuilder()
                        .excludeFunctions(CelStandardFunctions.StandardFunction.DIVIDE)
                        .build())
                .addFunctionBindings(CelFunctionBinding.fromOverloads(
                        "_/_",
                        CelFunctionBinding.from("divide_double", Double.class, Double.class, Conditions::divide)))
                .addLateBoundFunctions(LISTED, MISSING, PIPELINE_RULE);
        variables.byName().forEach((name, variable) -> builder.addVar(name, typeOf(variable.type())));
        cel = builder.build();
    }

    private static Object divide(Double dividend, Double divisor) throws CelEvaluationException {
        if (divisor == 0) {
            throw new CelEvaluationException("it divides by zero");
        }
        return dividend / divisor;
    }

    private static CelFunctionDecl ofName(String function) {
        return CelFunctionDecl.newFunctionDeclaration(
                function, CelOverloadDecl.newGlobalOverload(function, SimpleType.BOOL, SimpleType.STRING));
    }

    private static CelType typeOf(ValueType type) {
        return switch (type) {
            case BOOLEAN -> SimpleType.BOOL;
            case INT64 -> SimpleType.INT;
            case STRING -> SimpleType.STRING;
            case TIME -> SimpleType.TIMESTAMP;
            default -> SimpleType.DOUBLE;
        };
    }

    /** Refuses a mistake, with its position. */
    Checked check(String text) {
        if (text.length() > LONGEST) {
            throw new RequestException(
                    RequestException.Kind.TOO_LARGE,
                    "its condition is longer than the limit of " + LONGEST + " characters");
        }
        try {
            CelAbstractSyntaxTree checked = typed(cel.parse(text).getAst());
            if (!checked.getResultType().equals(SimpleType.BOOL)) {
                throw RequestException.badInput("its condition must be true or false, but is of type "
                        + checked.getResultType().name());
            }
            Set<String> lists = new TreeSet<>();
            nodesOf(checked)
                    .filter(node -> node.getKind() == CelExpr.ExprKind.Kind.CALL)
                    .forEach(call -> vet(checked, call, lists));
            return new Checked(new Evaluation(cel, variables, checked).of(checked.getExpr()), lists);
        } catch (CelValidationException unparsed) {
            CelIssue first = unparsed.getErrors().get(0);
            throw refusal(
                    first.getSourceLocation(),
                    first.getMessage()
                                    .replaceFirst(" expecting \\{.*", "")
                                    .replace("mismatched input '<EOF>'", "it ends too early")
                            + (first.getMessage().matches("(?is).*'(and|or|not|=|&|\\|) ?'.*")
                                    ? "; write &&, ||, ! and =="
                                    : ""));
        }
    }

    /** CEL orders an integer and a double, but neither adds nor equates them. Where it objects, one is converted. */
    private CelAbstractSyntaxTree typed(CelAbstractSyntaxTree parsed) throws CelValidationException {
        CelAbstractSyntaxTree tree = parsed;
        for (long freeId = 10L * LONGEST; ; freeId++) {
            CelValidationResult result = cel.check(tree);
            if (!result.hasError()) {
                return result.getAst();
            }
            CelIssue issue = result.getErrors().get(0);
            Matcher mismatch = MISMATCH.matcher(issue.getMessage());
            if (!mismatch.matches()
                    || !mismatch.group(1).matches("_([-+*/]|[=!]=)_|@in")
                    || !MIXED.matcher(mismatch.group(2)).matches()) {
                throw refusal(issue.getSourceLocation(), inPlainWords(issue, tree));
            }
            boolean arithmetic = mismatch.group(1).matches("_[-+*/]_");
            int side = arithmetic && mismatch.group(2).startsWith("(double") ? 1 : 0;
            CelMutableAst changed = CelMutableAst.fromCelAst(tree);
            CelMutableExpr.CelMutableCall call = CelNavigableMutableAst.fromAst(changed)
                    .getRoot()
                    .allNodes()
                    .filter(node -> node.id() == issue.getExprId())
                    .findAny()
                    .orElseThrow()
                    .expr()
                    .call();
            call.setArg(
                    side,
                    CelMutableExpr.ofCall(
                            freeId,
                            CelMutableExpr.CelMutableCall.create(
                                    arithmetic ? "double" : "dyn", call.args().get(side))));
            tree = CelAbstractSyntaxTree.newParsedAst(changed.toParsedAst().getExpr(), parsed.getSource());
        }
    }

    private String inPlainWords(CelIssue issue, CelAbstractSyntaxTree tree) {
        Matcher undeclared = UNDECLARED.matcher(issue.getMessage());
        Matcher mismatch = MISMATCH.matcher(issue.getMessage());
        if (undeclared.matches()) {
            String name = undeclared.group(1);
            if (nodesOf(tree).anyMatch(node -> node.callOrDefault().function().equals(name))) {
                return name.equals("has")
                        ? "write missing('NAME') to ask for a missing value"
                        : Messages.unknown("function", name, FUNCTIONS);
            }
            return variables.complaintAbout(nodesOf(tree)
                    .map(CelExpr::selectOrDefault)
                    .filter(select -> select.operand().id() == issue.getExprId())
                    .map(select -> name + "." + select.field())
                    .findAny()
                    .orElse(name));
        } else if (mismatch.matches()) {
            return "'" + mismatch.group(1).replaceAll("^[_@]|_$", "") + "' does not take "
                    + mismatch.group(2).replace("google.protobuf.", "")
                    + (mismatch.group(2).contains("null") ? "; write missing('NAME') to ask for a missing value" : "");
        }
        return issue.getMessage();
    }

    /** Refuses what CEL allows, but would never hold or would mislead. */
    private void vet(CelAbstractSyntaxTree tree, CelExpr node, Set<String> lists) {
        List<CelExpr> arguments = node.call().args();
        try {
            switch (node.call().function()) {
                case LISTED -> lists.add(Lists.checkedName(literalOf(arguments.get(0))));
                case MISSING -> {
                    if (!variables.byName().containsKey(literalOf(arguments.get(0)))) {
                        throw RequestException.badInput(variables.complaintAbout(literalOf(arguments.get(0))));
                    }
                }
                case PIPELINE_RULE -> {
                    if (!variables.pipelineRules().containsKey(literalOf(arguments.get(0)))) {
                        throw RequestException.badInput(Messages.unknown(
                                "rule of the pipeline",
                                literalOf(arguments.get(0)),
                                variables.pipelineRules().keySet()));
                    }
                }
                case "_/_" -> {
                    if (tree.getTypeOrThrow(node.id()).equals(SimpleType.INT)) {
                        throw RequestException.badInput(
                                "dividing integers drops the fraction; write double(...) around one of them");
                    }
                }
                default -> tryConstants(tree, node);
            }
        } catch (RequestException refused) {
            throw refusal(
                    tree.getSource()
                            .getOffsetLocation(
                                    tree.getSource().getPositionsMap().getOrDefault(node.id(), 0))
                            .orElseThrow(),
                    refused.getMessage());
        }
    }

    private static String literalOf(CelExpr argument) {
        if (argument.constantOrDefault().getKind() != CelConstant.Kind.STRING_VALUE) {
            throw RequestException.badInput("the name or pattern must be written out, in quotes");
        }
        return argument.constant().stringValue();
    }

    /** A wrong pattern, time or zone would otherwise fail only when an event comes. */
    private void tryConstants(CelAbstractSyntaxTree tree, CelExpr node) {
        String function = node.call().function();
        List<CelExpr> arguments = node.call().args();
        CelExpr last = arguments.isEmpty() ? null : arguments.get(arguments.size() - 1);
        if (last == null
                || !function.matches("matches|timestamp|duration|get\\w+")
                || (last.getKind() != CelExpr.ExprKind.Kind.CONSTANT && !function.equals("matches"))) {
            return;
        }
        CelExpr subject = function.equals("matches")
                ? CelExpr.ofConstant(-1, CelConstant.ofValue(""))
                : CelExpr.ofCall(
                        -1,
                        "timestamp",
                        ImmutableList.of(CelExpr.ofConstant(-2, CelConstant.ofValue("2024-01-01T00:00:00Z"))));
        if (function.equals("matches")) {
            var unused = literalOf(last);
        }
        CelExpr trial = CelExpr.ofCall(
                -3,
                Optional.of(subject).filter(any -> !function.matches("timestamp|duration")),
                function,
                ImmutableList.of(last));
        try {
            var unused = cel.createProgram(CelAbstractSyntaxTree.newParsedAst(trial, tree.getSource()))
                    .eval();
        } catch (CelEvaluationException wrong) {
            throw RequestException.badInput("'" + function + "' cannot use its argument: " + Messages.rootCause(wrong));
        }
    }

    private static Stream<CelExpr> nodesOf(CelAbstractSyntaxTree tree) {
        return CelNavigableAst.fromAst(tree).getRoot().allNodes().map(CelNavigableExpr::expr);
    }

    private static RequestException refusal(CelSourceLocation place, String message) {
        return RequestException.badInput(Messages.printable(message))
                .at((place.getLine() > 1 ? "line " + place.getLine() + ", " : "") + "column "
                        + (Math.max(0, place.getColumn()) + 1));
    }
}
