#!/bin/bash
# Each error about a table names a flag, and with that flag the table is read.
# shellcheck source=tests/tools/common.bash
source "${srcdir:?}/tests/tools/common.bash"
mkdir -p fox owl
printf 'P5 1 1 255\nx' | tee fox/1.pgm fox/2.pgm >owl/3.pgm
images=(--transform 'CenterCrop(1)')

# gives FIELD TYPE VALUES ARGUMENTS...
gives() {
    rm -rf got
    exits 0 pinfeed dump "${@:4}" --device cpu --out got
    same "$(numbers "$2" "got/$1.npy")" "$3"
}

# needs FLAG VALUE TEXT FIELD TYPE VALUES ARGUMENTS...
needs() {
    printf '%b' "$3" >table.csv
    rm -rf got
    ! pinfeed dump table.csv "${@:7}" --device cpu --out got 2>err || fail "it needs no $1"
    has err "$1"
    gives "${@:4:3}" table.csv "${@:7}" "$1" "$2"
}

needs --header yes 'town,1990,2005\nOslo,1.5,2\n' x f4 '1.5 2'
needs --header no 'Oslo,1990,2005\nLima,1.5,2\n' x f4 '1990 2005 1.5 2'
needs --skip-rows 1 '2 3\n1 2 3\n4 5 6\n' x f4 '1 2 3 4 5 6'
needs --missing . 'DATE,rate\n2020-01-01,.\n2020-01-02,4\n' x f4 'nan 4'
needs --decimal . 'a;b\n1.250;2\n' x f4 '1.25 2'
needs --delimiter , 'Title\n7,5\n' x f4 '7 5'
needs --row-order date 'day,a\n2020-01-09,3\n2020-01-02,2\n2020-01-01,1\n' y f4 3 --window 2
needs --encoding cp1251 'fox/1.pgm,\xb8\xe6\nowl/3.pgm,\xea\xee\xf2\n' label d8 '1 0' "${images[@]}"
needs --where split=test 'path,label,split\nfox/1.pgm,a,train\nowl/3.pgm,b,test\n' label d8 1 "${images[@]}"
exits 0 pinfeed check table.csv --where split=train
refuses 2 'at once' check table.csv --where label=b --where split=test
gives label d8 0 table.csv --where label=b,split=test "${images[@]}"
needs --path-column 2 '1 fox/1.pgm\n2 owl/3.pgm\n' index d8 '0 1' "${images[@]}"

printf ',My photos,\n,,\n,fox/1.pgm,3\n,owl/3.pgm,5\n' >sheet.csv
gives label d8 '3 5' sheet.csv "${images[@]}"
printf 'Photos 2024\nfox/1.pgm 3\nowl/3.pgm 5\n' >list.txt
gives label d8 '3 5' list.txt "${images[@]}"

printf 'id_code,grade\nfox/1,2\nowl/3,4\n' >ids.csv
refuses 2 --root bench ids.csv --device cpu "${images[@]}"
gives label d8 '2 4' ids.csv --root . --label-columns grade "${images[@]}"
gives label d8 '0 1' ids.csv --label-columns @folder "${images[@]}"

printf 'u,kind,grade\n5,owl,1\n6,fox,0\n' | gzip >pets.csv.gz
gives x f4 '5 6' pets.csv.gz --labels pets.csv.gz:grade
gives y d8 '1 0' pets.csv.gz --labels pets.csv.gz:Kind

printf 'grade,u\n2,7\n' >more.csv
refuses 1 FILE:u,grade bench pets.csv.gz --concat more.csv --device cpu
gives x f4 '5 1 6 0 7 2' pets.csv.gz --concat more.csv:u,grade

echo 1e300 >large.csv
refuses 1 'too large for f32' bench large.csv --device cpu
gives x f8 1e+300 large.csv --dtype f64
