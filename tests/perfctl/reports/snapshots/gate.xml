<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="perfctl" tests="12" skipped="0" failures="3" errors="0">
    <testsuite name="matmul" tests="12" skipped="0" errors="0" failures="3">
        <properties>
            <property name="outcome" value="regressed"/>
            <property name="summary" value="FAIL: 3 slower, 9 same; geometric mean +4.6%; 8 answers not checked"/>
            <property name="warning" value="Each side has a copy of one hipblaslt-bench, and perfctl cannot see all that it loads."/>
            <property name="gpu" value="AMD Instinct MI300X, gfx942, 304 CUs"/>
            <property name="build" value="new"/>
            <property name="baseline" value="old"/>
            <property name="command" value="perfctl suite gate.yaml --build-dir new --against old --seed 1"/>
        </properties>
        <testcase name="matmul bf16 NN 4096x16x4096 beta=1 [6eb611b6]" classname="perfctl.matmul">
            <failure message="slower +30.0% same solution, code not compared"/>
            <system-out>slower +30.0% same solution, code not compared</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 2048x16x4096 beta=1 [79f38728]" classname="perfctl.matmul">
            <failure message="slower +20.0% same solution, code not compared"/>
            <system-out>slower +20.0% same solution, code not compared</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 1024x16x4096 beta=1 [43b749e7]" classname="perfctl.matmul">
            <failure message="slower +10.0% same solution, code not compared"/>
            <system-out>slower +10.0% same solution, code not compared</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 1024x16x4096 [3cbbb716]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 1024x512x4096 [5252e7ca]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 1024x512x4096 beta=1 [5cc16da6]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 2048x16x4096 [690f79f2]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 2048x512x4096 [4fafec84]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 2048x512x4096 beta=1 [a5238d76]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 4096x16x4096 [dd87a6dd]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 4096x512x4096 [dc7e1762]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
        <testcase name="matmul bf16 NN 4096x512x4096 beta=1 [06700771]" classname="perfctl.matmul">
            <system-out>same +0.0%</system-out>
        </testcase>
    </testsuite>
</testsuites>
