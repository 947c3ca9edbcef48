@echo off
rem For Windows' Task Scheduler. Copy this file to the job's folder, set DIMKIT below, and register it:
rem   schtasks /Create /TN dimkit /SC DAILY /ST 02:15 /RU etl /RP * /TR "C:\warehouse\dimkit-nightly.bat"
rem Arguments go to dimkit run, as in: dimkit-nightly.bat --config uk.xml
rem Passwords, as DW_PASSWORD, come from the environment variables of the task's account.
setlocal
if not defined DIMKIT set "DIMKIT=%ProgramFiles%\dimkit\bin\dimkit.exe"

rem A task starts in the system's folder. pushd also enters a network share.
pushd "%~dp0"
if errorlevel 1 exit /b 1
rem Nobody sees a task's console, so the last run's messages are kept in a file.
"%DIMKIT%" run %* >"%~n0.txt" 2>&1
set STATUS=%ERRORLEVEL%
popd

rem 3 is done and committed, with some rows in dimkit_errors. Remove this line to see it as a failure.
if %STATUS% equ 3 exit /b 0
exit /b %STATUS%
